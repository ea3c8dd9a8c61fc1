<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>urn:hipsight:feed:hipsight.5c86513e7339</id>
  <title>hipsight</title>
  <link href="index.html"/>
  <updated>2026-12-31T07:37:47Z</updated>
  <author><name>hipsight</name></author>
  <entry>
    <id>urn:hipsight:event:vm-h200-sm.0cec47b1bc70:20261231T073659Z-h200-7660ac</id>
    <title>vm · NVIDIA H200: Now over: Graph launch (graph_5) became 11% slower, from 2.05 µs to 2.29 µs.</title>
    <link href="history/vm-h200-sm.0cec47b1bc70.html#at-20261231T073659Z-h200-7660ac"/>
    <updated>2026-12-31T07:36:59Z</updated>
    <summary>graph/launch_call[graph=graph_5] became 11% slower, from 2.05 µs to 2.29 µs.
Nothing changed in the recorded environment. It is a blip of 1 run, and is fixed on 2026-12-31.
Planted: in this run only, benches/slow_call.c made every graph launch 10% slower. </summary>
  </entry>
</feed>
