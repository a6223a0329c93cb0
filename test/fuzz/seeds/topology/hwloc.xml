<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
 <object type="Package" os_index="1" nodeset="0x00000002,0x0">
  <object type="Bridge" bridge_pci="0000:[10-1f]">
   <object type="Bridge" pci_busid="0000:10:01.0" pci_type="0604">
    <object type="PCIDev" pci_busid="0000:17:00.0" pci_type="0302"/>
    <object type="PCIDev" pci_busid="0000:4c:00.0" pci_type="0207"/>
   </object>
  </object>
 </object>
</topology>
