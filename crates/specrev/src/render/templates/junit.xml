{% set failures = cases | length %}
{% set errors = 0 if error is none else 1 %}
{% macro totals() %}name="{{ name }}" tests="{{ failures + errors or 1 }}" failures="{{ failures }}" errors="{{ errors }}"{% endmacro %}
<?xml version="1.0" encoding="UTF-8"?>
<testsuites {{ totals() }}>
  <testsuite {{ totals() }}>
{% for finding, text in cases %}
    <testcase name="{{ finding.rule }} {{ finding.id }}" classname="{{ finding.file }}" file="{{ finding.file }}" line="{{ finding.line }}">
      <failure type="{{ finding.severity }}" message="{{ finding.message }}">{{ finding.file }}:{{ finding.line }}: {{ text }}</failure>
    </testcase>
{% endfor %}
{# CI services take a report with no test in it for a broken one. #}
{% if errors or not failures %}
    <testcase name="{{ name }}" classname="specrev">{% if errors %}<error message="{{ error }}"/>{% endif %}</testcase>
{% endif %}
  </testsuite>
</testsuites>
