package dev.sluice.policy.select;

import java.util.Optional;
import java.util.stream.Stream;

/** A body that the policy gives under {@code json} or {@code form}. */
public sealed interface BodyTemplate permits JsonTemplate, FormTemplate {

    String contentType();

    /** A value that is missing is written as empty text; {@link #unusable} tells beforehand. */
    String fill(TemplateValues values);

    Stream<Placeholder> placeholders();

    /** The name of the first placeholder that has no usable value. */
    Optional<String> unusable(TemplateValues values);
}
