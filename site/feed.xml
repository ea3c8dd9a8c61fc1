<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>urn:hipsight:feed:hipsight.5c86513e7339</id>
  <title>hipsight</title>
  <link href="index.html"/>
  <updated>2026-12-31T00:40:03Z</updated>
  <author><name>hipsight</name></author>
  <entry>
    <id>urn:hipsight:event:vm-h100-80gb.e3766aaba407:20261231T000834Z-h100-80gb-hbm3-31444c</id>
    <title>vm · NVIDIA H100 80GB HBM3: Now over: First graph launch (graph_5) became 14% slower, from 9.24 µs to 10.6 µs.</title>
    <link href="history/vm-h100-80gb.e3766aaba407.html#at-20261231T000834Z-h100-80gb-hbm3-31444c"/>
    <updated>2026-12-31T00:08:34Z</updated>
    <summary>graph/first_launch[graph=graph_5] became 14% slower, from 9.24 µs to 10.6 µs.
graph/launch_call[graph=graph_3] became 7.5% slower, from 5.93 µs to 6.37 µs.
Nothing changed in the recorded environment. It is a blip of 1 run, and is fixed on 2026-12-31.
Planted: in this run only, benches/slow_call.c made every graph launch 10% slower. </summary>
  </entry>
</feed>
