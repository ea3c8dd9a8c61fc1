<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>urn:hipsight:feed:{{ id }}</id>
  <title>{{ title }}</title>
  <link href="index.html"/>
  <updated>{{ updated }}</updated>
  <author><name>hipsight</name></author>
  {%- for (id, entry) in entries %}
  <entry>
    <id>urn:hipsight:event:{{ id }}</id>
    <title>{{ self::plain(entry.title) }}</title>
    <link href="{{ entry.link }}"/>
    <updated>{{ self::stamp(entry.updated) }}</updated>
    {%- for (kind, metric) in entry.problems %}
    <category term="{{ kind }}"{% if let Some(metric) = metric %} label="{{ metric }}"{% endif %}/>
    {%- endfor %}
    <summary>{% for line in entry.lines %}{% if !loop.first %}{{ "\n" }}{% endif %}{{ self::plain(line) }}{% endfor %}</summary>
  </entry>
  {%- endfor %}
</feed>

