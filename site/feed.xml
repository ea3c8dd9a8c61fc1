<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>urn:hipsight:feed:hipsight.5c86513e7339</id>
  <title>hipsight</title>
  <link href="index.html"/>
  <updated>2026-12-29T11:30:52Z</updated>
  <author><name>hipsight</name></author>
  <entry>
    <id>urn:hipsight:event:vm-h100-80gb.e3766aaba407:20261229T113052Z-h100-80gb-hbm3-d70f5e</id>
    <title>vm · NVIDIA H100 80GB HBM3: Pageable host-to-device bandwidth (2 GiB) fell by 14%, from 7.74 GB/s to 6.66 GB/s.</title>
    <link href="history/vm-h100-80gb.e3766aaba407.html#at-20261229T113052Z-h100-80gb-hbm3-d70f5e"/>
    <updated>2026-12-29T11:30:52Z</updated>
    <summary>pcie/h2d_pageable[bytes=2147483648] fell by 14%, from 7.74 GB/s to 6.66 GB/s.
pcie/h2d_async[bytes=4096] fell by 5.9%, from 1.52 GB/s to 1.43 GB/s.
It is another card of the same model.</summary>
  </entry>
  <entry>
    <id>urn:hipsight:event:vm-h100-80gb.e3766aaba407:20261225T171507Z-h100-80gb-hbm3-303b42</id>
    <title>vm · NVIDIA H100 80GB HBM3: Copy latency (64 KiB, h2d, sync) became 4.8% faster, from 10.7 µs to 10.2 µs.</title>
    <link href="history/vm-h100-80gb.e3766aaba407.html#at-20261225T171507Z-h100-80gb-hbm3-303b42"/>
    <updated>2026-12-25T17:15:07Z</updated>
    <summary>pcie/latency[bytes=65536,direction=h2d,mode=sync] became 4.8% faster, from 10.7 µs to 10.2 µs.
Nothing changed in the recorded environment.</summary>
  </entry>
</feed>
