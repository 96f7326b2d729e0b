<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-weft">
    <comment>Weft recording</comment>
    <icon name="weft"/>
    <magic priority="60">
      <match type="string" offset="0" value="\x89WEFT\r\n\x1a"/>
    </magic>
    <glob pattern="*.weft"/>
  </mime-type>
</mime-info>
