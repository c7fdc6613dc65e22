<?xml version="1.0" encoding="UTF-8"?>
<!-- The translators that this module offers. Edits need no restart.
     Each file in translator.d has the same form, and a fault in one disables nothing else. -->
<Translators>
  <ToZipFile provider="SIEMENS" service="tozipfile" isactive="true" maxlimit="4" plugin="tozipfile"/>
  <TextToPDF provider="TCDISPATCH" service="texttopdf" isactive="true" maxlimit="4" plugin="texttopdf"/>
  <MeshPreview provider="TCDISPATCH" service="meshpreview" isactive="true" maxlimit="2" plugin="meshpreview"/>
  <PDFStamp provider="TCDISPATCH" service="pdfstamp" isactive="true" maxlimit="2" plugin="pdfstamp">
    <FileExtensions><InputExtensions><InputExtension extension=".pdf"/></InputExtensions></FileExtensions>
  </PDFStamp>
  <Thumbnail provider="TCDISPATCH" service="thumbnail" isactive="true" maxlimit="2" plugin="thumbnail"/>

  <!-- A direct translator logs in by itself, so its settings must name a password file before it is made active. -->
  <PDFSplit provider="TCDISPATCH" service="pdfsplit" isactive="{{if .PasswordFile}}true{{else}}false{{end}}" maxlimit="2" plugin="pdfsplit"
            OutputNeeded="false" settings="Module/conf/pdfsplit.properties"/>

  <!-- A script needs no code of ours. This one is called as: upper.sh INPUT OUTPUTDIR -mode=fast
       Its Prepare, Load and Result keys go in Service.properties.
  <Upper provider="ACME" service="upper" isactive="true" maxlimit="4" timeout="90s">
    <TransExecutable dir="Module/Translators/upper" name="upper.sh"/>
    <Options>
      <Option name="inputpath" string=""/>
      <Option name="outputdir" string=""/>
      <Option name="clientoption" optionkey="mode" string="-mode=" value="fast"/>
    </Options>
  </Upper>
  -->
</Translators>
