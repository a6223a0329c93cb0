<system version="1">
 <cpu numaid="1">
  <pci busid="ffff:ff:01.0" class="0x060400">
   <pci busid="0000:17:00.0" class="0x030200"><gpu dev="0"/></pci>
   <pci busid="0000:3c:00.0" class="0x020700"/>
  </pci>
 </cpu>
 <cpu numaid="0"><pci busid="1c:00.0"/></cpu>
</system>
