<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="hipsight" tests="{{ cases.len() }}" failures="{{ failures }}" errors="0" skipped="{{ skipped }}">
  <testsuite name="hipsight diff" tests="{{ cases.len() }}" failures="{{ failures }}" errors="0" skipped="{{ skipped }}">
    <properties>
      {%- for (name, value) in properties %}
      <property name="{{ name }}" value="{{ value }}"/>
      {%- endfor %}
    </properties>
    {%- for case in cases %}
    <testcase classname="{{ case.suite }}" name="{{ case.name }}">
      {%- match case.outcome %}
      {%- when Outcome::Failed %}
      <failure type="{{ case.verdict }}" message="{{ case.message }}"/>
      {%- when Outcome::Skipped %}
      <skipped message="{{ case.message }}"/>
      {%- when Outcome::Passed %}
      <system-out>{{ case.message }}</system-out>
      {%- endmatch %}
    </testcase>
    {%- endfor %}
    <system-out>{{ output|join("\n") }}</system-out>
  </testsuite>
</testsuites>
