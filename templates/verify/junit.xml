<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="accport verify on {{ target }}" tests="{{ rows.len() }}" failures="{{ self.count("failure") }}" errors="{{ self.count("error") }}">
{%- for row in rows %}
{%- let element = Self::element(row.verdict.kind) %}
    <testcase classname="accport.verify.{{ target }}" name="{{ row.program }}" time="{{ "{:.3}"|format(row.seconds) }}">
      <{{ element }}{% if !row.verdict.kind.is_good() %} type="{{ row.verdict.kind.name() }}" message="{{ row.verdict.reason }}"{% endif %}>
{{- row.verdict.kind.name() }}: {{ row.verdict.reason }}
{{ row.verdict.details }}</{{ element }}>
    </testcase>
{%- endfor %}
  </testsuite>
</testsuites>
