<?xml version="1.0" encoding="UTF-8"?>
<!-- Each script is called as SCRIPT INPUT OUTPUT, once for each file of a dataset. All three programs can exit
     with 0 after a failure, so the error strings name what they print then. -->
<Translators>
  <CADToGLTF provider="EXAMPLE" service="cadtogltf" isactive="true" maxlimit="2" timeout="20m">
    <TransExecutable dir="Module/Translators/converters" name="cadtogltf.sh"/>
    <Options>
      <Option name="eachinput" string=""/>
      <Option name="outputpath" string=""/>
    </Options>
    <FileExtensions>
      <InputExtensions>
        <InputExtension extension=".step"/><InputExtension extension=".stp"/>
        <InputExtension extension=".iges"/><InputExtension extension=".igs"/>
      </InputExtensions>
      <OutputExtensions><OutputExtension extension=".glb"/></OutputExtensions>
    </FileExtensions>
    <TransErrorStrings>
      <TransInputStream string="ERR StepFile"/>
      <TransInputStream string="Conversion failed: "/>
    </TransErrorStrings>
  </CADToGLTF>

  <OfficeToPDF provider="EXAMPLE" service="officetopdf" isactive="true" maxlimit="3" timeout="10m">
    <TransExecutable dir="Module/Translators/converters" name="officetopdf.sh"/>
    <Options>
      <Option name="eachinput" string=""/>
      <Option name="outputpath" string=""/>
    </Options>
    <FileExtensions>
      <OutputExtensions><OutputExtension extension=".pdf"/></OutputExtensions>
    </FileExtensions>
    <TransErrorStrings>
      <TransErrorStream string="Error: "/>
    </TransErrorStrings>
  </OfficeToPDF>

  <PDFToPDFA provider="EXAMPLE" service="pdftopdfa" isactive="true" maxlimit="2" timeout="10m">
    <TransExecutable dir="Module/Translators/converters" name="pdftopdfa.sh"/>
    <Options>
      <Option name="eachinput" string=""/>
      <Option name="outputpath" string=""/>
    </Options>
    <FileExtensions>
      <OutputExtensions><OutputExtension extension=".pdf"/></OutputExtensions>
    </FileExtensions>
    <TransErrorStrings>
      <TransErrorStream string="**** Error"/>
      <TransErrorStream string="The following errors were encountered"/>
      <TransErrorStream string="cannot process embedded stream for font"/>
      <TransErrorStream string="requires a password"/>
      <TransErrorStream string="No pages will be processed"/>
      <TransErrorStream string="reverting to normal PDF output"/>
    </TransErrorStrings>
  </PDFToPDFA>
</Translators>
