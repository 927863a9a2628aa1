package dev.sluice.admin.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.logging.Level;
import java.util.stream.Stream;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** The system's Chromium, headless. Naming its driver keeps Selenium from downloading one. */
final class Browser implements AutoCloseable {
    private final ChromeDriver driver;
    private final Path downloads;

    Browser(Path downloads) {
        this.downloads = downloads;
        ChromeOptions options = new ChromeOptions()
                .setBinary(installed("chromium"))
                // Its sandbox does not start as root or in most containers.
                .addArguments("--headless=new", "--no-sandbox", "--disable-dev-shm-usage", "--disable-gpu")
                .addArguments("--disable-background-networking", "--no-proxy-server", "--window-size=1440,1000");
        // The certificate of the tests' own proxy comes from an authority that the browser does not know.
        options.setAcceptInsecureCerts(true);
        options.setExperimentalOption("prefs", Map.of("download.default_directory", downloads.toString()));
        options.setCapability("goog:loggingPrefs", Map.of(LogType.BROWSER, "ALL"));
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(installed("chromedriver"))
                        .build(),
                options);
    }

    void open(String url) {
        driver.get(url);
        // Tiles keep their order under the pointer, wherever an earlier test left it.
        new Actions(driver).moveToLocation(0, 0).perform();
    }

    WebElement find(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    List<WebElement> all(String selector) {
        return driver.findElements(By.cssSelector(selector));
    }

    WebElement focused() {
        return driver.switchTo().activeElement();
    }

    /** The text, including what is hidden or folded away. */
    String content(String selector) {
        return find(selector).getDomProperty("textContent");
    }

    String text(String selector) {
        return find(selector).getText();
    }

    void awaitText(String selector, String text) {
        try {
            Await.until(selector + " shows " + text, () -> text(selector).contains(text));
        } catch (AssertionError e) {
            throw new AssertionError(e.getMessage() + " in:\n" + text("body"), e);
        }
    }

    void click(String selector) {
        Await.until(selector + " can be clicked", () -> {
            WebElement element = find(selector);
            if (!element.isEnabled()) {
                return false;
            }
            element.click();
            return true;
        });
    }

    void type(String selector, CharSequence... keys) {
        Await.until(selector + " is shown", () -> find(selector).isDisplayed());
        find(selector).sendKeys(keys);
    }

    /** Confirms the open dialog, and closes its result, which must have this title. Gives the result's text. */
    String confirm(String resultTitle) {
        click("#dialog-confirm");
        awaitText("#dialog-cancel", "Close");
        String result = text("#dialog");
        assertThat(text("#dialog-title")).as(result).isEqualTo(resultTitle);
        click("#dialog-cancel");
        return result;
    }

    /** Clicks, and gives the file that is saved. */
    Path download(String selector) {
        click(selector);
        Await.until("a file is saved", () -> saved().isPresent());
        return saved().orElseThrow();
    }

    private Optional<Path> saved() {
        return Stream.of(downloads.toFile().listFiles())
                .filter(file -> file.getName().endsWith(".csv") && file.length() > 0)
                .map(File::toPath)
                .findAny();
    }

    /** Types into whatever has the focus. */
    void press(CharSequence... keys) {
        new Actions(driver).sendKeys(keys).perform();
    }

    Object evaluate(String expression) {
        return driver.executeScript("return " + expression);
    }

    void emulate(int width, int height, String colourScheme) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
        driver.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", colourScheme))));
    }

    /** Script errors and breaches of the content security policy since the last call; refused requests are neither. */
    List<String> errors() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .filter(entry -> entry.getLevel().intValue() >= Level.WARNING.intValue())
                .map(LogEntry::getMessage)
                .filter(message -> !message.contains("Failed to load resource"))
                .toList();
    }

    void screenshot(String name) {
        try {
            Path folder = Files.createDirectories(Path.of("target", "screenshots"));
            Files.write(folder.resolve(name + ".png"), driver.getScreenshotAs(OutputType.BYTES));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        driver.quit();
    }

    private static File installed(String program) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .map(folder -> new File(folder, program))
                .filter(File::canExecute)
                .findFirst()
                .orElseThrow(() -> new AssertionError("scripts/test installs " + program));
    }
}
