<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>urn:hipsight:feed:hipsight.5c86513e7339</id>
  <title>hipsight</title>
  <link href="index.html"/>
  <updated>2026-12-31T05:17:35Z</updated>
  <author><name>hipsight</name></author>
  <entry>
    <id>urn:hipsight:event:vm-h200-sm.0cec47b1bc70:20261231T051601Z-h200-46cdc0</id>
    <title>vm · NVIDIA H200: Now over: Launch by shape (graph, nodes 64, independent) became 11% slower, from 54.3 µs to 60.0 µs.</title>
    <link href="history/vm-h200-sm.0cec47b1bc70.html#at-20261231T051601Z-h200-46cdc0"/>
    <updated>2026-12-31T05:16:01Z</updated>
    <summary>graph/shape[method=graph,nodes=64,shape=independent] became 11% slower, from 54.3 µs to 60.0 µs.
graph/shape[method=graph,nodes=256,shape=independent] became 9.6% slower, from 206 µs to 225 µs.
graph/launch_call[graph=graph_5] became 9.3% slower, from 2.10 µs to 2.29 µs.
graph/launch_call[graph=graph_3] became 6.2% slower, from 5.51 µs to 5.85 µs.
Nothing changed in the recorded environment. It is a blip of 1 run, and is fixed on 2026-12-31.
Planted: in this run only, benches/slow_call.c made every graph launch 10% slower. </summary>
  </entry>
</feed>
