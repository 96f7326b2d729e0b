<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/app/weft/page">
    <file>page.css</file>
    <file>common.js</file>
    <file>flame.js</file>
    <file>timeline.js</file>
  </gresource>
</gresources>
