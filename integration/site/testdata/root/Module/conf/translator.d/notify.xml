<Translators>
  <Notify provider="ACME" service="notify" isactive="true" OutputNeeded="false" licence="mail" timeout="5m">
    <TransExecutable dir="Module/Translators/notify" name="notify.sh"/>
    <Options>
      <Option name="clientoption" optionkey="to" string=""/>
      <Option string="" value="&MODULEBASE;/notify.out"/>
    </Options>
    <Daemon exec="Module/Translators/notify/relay.sh" args='&MODULEBASE;/relay.out "mail relay"'/>
  </Notify>
</Translators>
