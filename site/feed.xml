<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>urn:hipsight:feed:hipsight.5c86513e7339</id>
  <title>hipsight</title>
  <link href="index.html"/>
  <updated>2026-12-26T13:08:07Z</updated>
  <author><name>hipsight</name></author>
  <entry>
    <id>urn:hipsight:event:vm-h200-sm.0cec47b1bc70:20261226T130807Z-h200-489af8</id>
    <title>vm · NVIDIA H200: Pageable host-to-device bandwidth (16 MiB) fell by 59%, from 12.8 GB/s to 5.25 GB/s.</title>
    <link href="history/vm-h200-sm.0cec47b1bc70.html#at-20261226T130807Z-h200-489af8"/>
    <updated>2026-12-26T13:08:07Z</updated>
    <summary>pcie/h2d_pageable[bytes=16777216] fell by 59%, from 12.8 GB/s to 5.25 GB/s.
graph/launch_call[graph=graph_5] became 65% slower, from 2.15 µs to 3.56 µs.
pcie/d2h_async[bytes=4096] fell by 26%, from 2.31 GB/s to 1.70 GB/s.
It is another card of the same model.</summary>
  </entry>
</feed>
