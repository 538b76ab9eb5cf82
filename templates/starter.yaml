# yaml-language-server: $schema={{ schema }}
# Build with `reportgen build` and this file's name. Paths are relative to this file.
{% macro doubt(key) %}{% if key in doubts %}  # CHECK: {{ doubts[key] | line }}{% endif %}{% endmacro %}
{% if refusal %}

# CHECK: this config does not build yet.
{% for line in refusal %}
# {{ line | line }}
{% endfor %}
{% endif %}

title: Model comparison
{% for key, value in config.items() if key not in ("truth", "columns", "runs") %}
{% if value is not string and value | select("mapping") | list %}
{{ key }}:{{ doubt(key) }}
{% for entry in value %}
  - {{ entry | yaml }}
{% endfor %}
{% else %}
{{ key }}: {{ value | yaml }}{{ doubt(key) }}
{% endif %}
{% endfor %}
{% if "truth" in config %}
truth: {{ config.truth | yaml }}
{% endif %}
{% if "columns" in config %}
columns:
{% for role, column in config.columns.items() %}
  {{ role }}: {{ column | yaml }}{{ doubt(role) }}
{% endfor %}
{% endif %}

runs:
{% for run in config.runs %}
{% set is_one_run = not run.keys() | select("in", ["each", "folders", "table", "optuna", "mlflow", "run_per_value"]) | list %}
{% set found = (result.runs if result and is_one_run else []) | selectattr("entry", "eq", loop.index0) | list %}
{% set name = run.get("name") or (found[0].name if found and "repeat_over" not in config else none) %}
{% set keys = ({"name": name} if name else {}) | items | list + run | items | rejectattr(0, "eq", "name") | list %}
{% for key, value in keys %}
  {{ "-" if loop.first else " " }} {{ key }}: {{ value | yaml }}{{ doubt("artifact" if key == "mlflow" else key) }}
{% endfor %}
{% for info in found if info.input %}
    # Read as {{ info.input.columns | items | map("join", ": ") | join(", ") | line }}
{% endfor %}
{% endfor %}
{% for sentence in left_out %}
# {{ sentence | line }}
{% endfor %}
{% if result %}

# The run that the others are compared with, and the metric that ranks them.
{% if baseline %}
baseline: {{ baseline | yaml }}  # going by its name
{% elif result.runs | length > 1 and not result.is_sweep %}
# baseline: {{ result.baseline | yaml }}  # CHECK: unless it is named here, the baseline is whichever run comes first.
{% else %}
# baseline: {{ result.baseline | yaml }}
{% endif %}
{% if result.lookup.info[result.primary_metric].better %}
primary_metric: {{ result.primary_metric | yaml }}
{% else %}
# primary_metric: {{ result.primary_metric | yaml }}
# better: lower  # CHECK: or higher. Nothing says which way is better, and until this does, no run leads.
{% endif %}
{% if result.positives %}

# The classes to report on; by default all of them, rarest first.
# positive: [{{ result.positives[:5] | map("yaml") | join(", ") }}]
{% endif %}

{% for entry in config.get("metrics", [])[:1] %}
# Of the runs that are good enough, pick the cheapest.
# prefer: {lowest: {{ entry.name }}, within: 0.01}

{% endfor %}
{% for info in (result.glossary | selectattr("is_logged") | selectattr("better", "eq", "lower") | rejectattr("name", "eq", result.primary_metric) | rejectattr("name", "in", result.analyses | selectattr("kind", "eq", "learning_curve") | map(attribute="metric") | list) | list)[:1] %}
# Of the runs that are good enough, pick the cheapest.
# prefer: {lowest: {{ info.name | yaml }}, within: 0.01}

{% endfor %}
{% if timed_by and "time" not in config %}
# For live traffic: follow the runs day by day, and judge the last seven complete days.
# time: {column: {{ timed_by | yaml }}}

{% endif %}
{% if result.has_predictions %}
# Break the results down by other columns of the files.
# slices: [country]

{% endif %}
# Exit with status 1 when a run falls behind, and keep a record of every build.
# gates:
#   - {metric: {{ result.primary_metric | yaml }}, max_drop: 0.01}  # behind the baseline
#   - {metric: {{ result.primary_metric | yaml }}, max_drop: 0.01, against: previous}  # start it with `reportgen build --accept`
# history: history
{% endif %}

output: report
