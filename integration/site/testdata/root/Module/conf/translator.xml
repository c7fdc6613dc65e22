<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE Translators [
  <!ENTITY TEXT "&MODULEBASE;\Translators/text">
  <!ENTITY PLAIN 'com.teamcenter.tstk.translator.DefaultTranslator'>
  <!ENTITY EAIWRAPPER "com.example.wrappers.EaiWrapper">
]>
<Translators>
  <ErrorStrings>
    <InputStream string="ERROR"/>
    <ErrorStream string="Exception"/>
  </ErrorStrings>
  <ErrorExclStrings>
    <InputStreamExcl string="0 ERRORS"/>
  </ErrorExclStrings>
  <SiteContact name="PLM support"/>

  <ToZipFile provider="SIEMENS" service="tozipfile" isactive="true" plugin="tozipfile"/>

  <Upper provider="ACME" service="upper" isactive="true" maxlimit="4" wrapperclass="&PLAIN;">
    <TransExecutable dir="&TEXT;" name="upper.sh"/>
    <Options>
      <Option name="inputpath" string=""/>
      <Option name="outputdir" string=""/>
      <Option name="clientoption" optionkey="mode" string="-mode=" value="fast"/>
    </Options>
  </Upper>

  <WordCount provider='ACME' service='wordcount' isactive='true'>
    <SysExecutable name="sh"/>
    <TransExecutable dir="&TEXT;" name="wordcount.sh">
      <Options>
        <Option name="inputpath" string="-i"/>
        <Option name="outputpath" string="-o"/>
      </Options>
    </TransExecutable>
    <FileExtensions>
      <InputExtensions><InputExtension extension=".txt"/></InputExtensions>
      <OutputExtensions><OutputExtension extension=".txt"/></OutputExtensions>
    </FileExtensions>
  </WordCount>

  <Checksum provider="ACME" service="checksum" isactive="true">
    <TransExecutable dir="&TEXT;" name="checksum.sh"/>
    <Options>
      <Option name="inputpath" string=""/>
      <Option name="outputdir" string=""/>
    </Options>
  </Checksum>

  <Report provider="ACME" service="report" isactive="true">
    <TransExecutable dir="&TEXT;" name="upper.sh"/>
    <Options>
      <Option name="inputpath" string=""/>
      <Option name="outputdir" string=""/>
      <Option name="mode" string="-mode=" value="report"/>
    </Options>
    <Postprocess provider="ACME" service="banner"/>
  </Report>
  <Banner provider="ACME" service="banner" isactive="false">
    <TransExecutable dir="&TEXT;" name="banner.sh"/>
    <Options>
      <Option name="inputpath" string=""/>
      <Option name="outputdir" string=""/>
    </Options>
  </Banner>

  <Flaky provider="ACME" service="flaky" isactive="true" NoOfTries="2" WaitTimeForReTries="0.1" ExclExitVal="3">
    <TransExecutable dir="&TEXT;" name="flaky.sh"/>
    <Options>
      <Option name="outputdir" string=""/>
      <Option string="" value="&MODULEBASE;\flaky.tried"/>
    </Options>
    <TransErrorStrings>
      <TransInputStream string="no licence"/>
    </TransErrorStrings>
  </Flaky>

  <AsyncService provider="SIEMENS" service="asyncservice" isactive="true" OutputNeeded="false">
    <TransExecutable dir="&MODULEBASE;/Translators/async" name="asyncservice.sh"/>
    <Options>
      <Option name="inputpath" string=""/>
      <Option string="" value="&MODULEBASE;\async.out"/>
    </Options>
  </AsyncService>

  <NxTransDirect provider="SIEMENS" service="nxtransdirect" isactive="true" OutputNeeded="false">
    <TransExecutable dir="&MODULEBASE;/Translators/nx" name="nxtransdirect.sh"/>
    <Options>
      <Option name="inputpath" string="-inputFile="/>
    </Options>
  </NxTransDirect>

  <CatiaV5ToJt provider="SIEMENS" service="catiav5tojt" isactive="true" wrapperclass="&EAIWRAPPER;">
    <TransExecutable dir="&MODULEBASE;/Translators/catia" name="catiav5tojt.sh"/>
  </CatiaV5ToJt>

  <Plot provider="ACME" service="plot" isactive="true">
    <TransExecutable dir="&MODULEBASE;/Translators/plot" name="plot.sh"/>
  </Plot>

  <LegacyDxf provider="ACME" service="legacydxf" isactive="true">
    <TransExecutable dir="&TEXT;" name="checksum.sh"/>
  </LegacyDxf>

  <ProEToJt provider="SIEMENS" service="proetojt" isactive="false" wrapperclass="&EAIWRAPPER;">
    <TransExecutable dir="D:\Translators\proe" name="proetojt.bat"/>
  </ProEToJt>
</Translators>
