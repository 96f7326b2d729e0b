<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/weft">
    <file>menus.ui</file>
    <file>style.css</file>
    <file>window.ui</file>
    <file alias="icons/scalable/apps/weft.svg">weft.svg</file>
  </gresource>
</gresources>
