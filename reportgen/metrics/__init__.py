"""What a metric is, those of classes and of numbers, and users' own. A task's other metrics stand in its folder."""

from reportgen.metrics.metric import FROM_ZERO, UNBOUNDED, Formula, Metric, Share, described, mean_of
