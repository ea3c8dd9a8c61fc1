<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>urn:hipsight:feed:{{ id }}</id>
  <title>{{ title }}</title>
  <link href="index.html"/>
  <updated>{{ updated }}</updated>
  <author><name>hipsight</name></author>
  {%- for entry in entries %}
  <entry>
    <id>urn:hipsight:event:{{ entry.id }}</id>
    <title>{{ entry.title }}</title>
    <link href="{{ entry.link }}"/>
    <updated>{{ entry.updated }}</updated>
    <summary>{{ entry.lines|join("\n") }}</summary>
  </entry>
  {%- endfor %}
</feed>

