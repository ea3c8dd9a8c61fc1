<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="hipsight" tests="{{ cases.len() }}" failures="{{ failures }}" errors="{{ errors }}">
  <testsuite name="hipsight check" tests="{{ cases.len() }}" failures="{{ failures }}" errors="{{ errors }}">
    {%- for case in cases %}
    <testcase classname="check" name="{{ case.name }}">
      {%- match case.outcome %}
      {%- when Outcome::Problems %}
      <failure message="{{ case.message }}">{{ case.lines|join("\n") }}</failure>
      {%- when Outcome::CannotJudge %}
      <error message="{{ case.message }}">{{ case.lines|join("\n") }}</error>
      {%- when Outcome::Ok %}
      {%- endmatch %}
    </testcase>
    {%- endfor %}
    <system-out>{{ answer }}</system-out>
  </testsuite>
</testsuites>
