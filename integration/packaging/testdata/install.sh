#!/bin/sh
# install.sh TEAMCENTER-URL PORT installs the package, translates, and purges it. Only sandbox.sh may run it.
set -eu
[ $$ = 1 ]
rm -rf /var/lib/tcdispatch # of an installation that the machine may have
dpkg --force-unsafe-io --no-triggers --install /tmp/package.deb
dpkg-query -W -f 'version: ${Version}\n' tcdispatch

# There is no systemd here, so do what the unit says.
unit() { sed -n "s/^$1=//p" /lib/systemd/system/tcdispatch.service; }
user=$(unit User)
as_service="setpriv --reuid $user --regid $user --init-groups --no-new-privs env $(unit Environment)"

cd /var/lib/tcdispatch
$as_service sh -c 'echo dcproxy >password'
$as_service tcdispatch init --tc-url "$1" --password-file password --port "$2" --console off
printf '#!/bin/sh\nid -un >"$1/user.txt"\n' >Module/whoami.sh
chmod 755 Module/whoami.sh
cat >Module/conf/translator.d/whoami.xml <<END
<Translators><WhoAmI provider="TEST" service="whoami" isactive="true">
  <TransExecutable dir="Module" name="whoami.sh"/><Options><Option name="outputdir" string=""/></Options>
</WhoAmI></Translators>
END
cat >>DispatcherClient/conf/Service.properties <<END
Translator.TEST.whoami.Prepare=basic
Translator.TEST.whoami.Load=basic
Translator.TEST.whoami.Result.txt=Text,Text,IMAN_Rendering
END
echo text >/tmp/input.txt

cd /
$as_service $(unit ExecStart) &
gateway=$!
$as_service tcdispatch request create TEST/whoami --file /tmp/input.txt --wait --timeout 3m
kill "$gateway"
wait "$gateway"

dpkg --no-triggers --purge tcdispatch
test ! -e /usr/bin/tcdispatch
echo "after the purge: $(ls /var/lib/tcdispatch/DispatcherClient/conf/Service.properties)"
