<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 1,024 hosts under 32 leaf switches, with full bisection. The configuration leaves a message exactly its
     links' latencies plus its size over their rate, and makes computation free. -->
<platform version="4.1">
  <config>
    <prop id="smpi/simulate-computation" value="no"/>
    <prop id="smpi/coll-selector" value="mpich"/>
    <prop id="smpi/iprobe" value="0"/>
    <prop id="smpi/bw-factor" value="0:1"/>
    <prop id="smpi/lat-factor" value="0:1"/>
    <prop id="network/crosstraffic" value="0"/>
    <prop id="network/weight-S" value="0"/>
  </config>
  <cluster id="tree" prefix="node-" suffix="" radical="1000-2023" speed="1Gf" bw="100Gbps" lat="0.5us"
           topology="FAT_TREE" topo_parameters="2;32,32;1,32;1,1" sharing_policy="SPLITDUPLEX"/>
</platform>
