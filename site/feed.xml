<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>urn:hipsight:feed:hipsight.5c86513e7339</id>
  <title>hipsight</title>
  <link href="index.html"/>
  <updated>2026-12-25T17:20:51Z</updated>
  <author><name>hipsight</name></author>
</feed>
