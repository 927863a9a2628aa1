package dev.sluice.runtime;

import dev.sluice.pipeline.AttemptPlan;
import dev.sluice.pipeline.Stage;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.telemetry.metrics.RouteMeters;

/** A route, with the stages that its calls pass and what each of their attempts must do. */
public record RoutePipeline(Upstream upstream, Route route, Stage stage, AttemptPlan plan, RouteMeters meters) {}
