package config

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/tcdispatch/tcdispatch/plugins/host"
	"github.com/tcdispatch/tcdispatch/plugins/script"
)

const wholeXML = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE Translators [
  <!-- <!ENTITY BIN "commented out"> -->
  <!ENTITY BIN '&MODULEBASE;\.'>
  <!ENTITY BIN "the first one wins">
  <!ENTITY WORD "Ung&#252;ltig">
]>
<Translators>
  <Whole provider="ACME" service="whole" isactive="true" maxlimit="4" NoOfTries="3" WaitTimeForReTries="1.5" WaitTimeBetTrans="2"
         OutputNeeded="false" MaximumProgress="10" ExclExitVal="1,2" licence="nx"
         wrapperclass="com.teamcenter.tstk.translator.DefaultTranslator">
    <SysExecutable name="&BIN;/run.exe"/>
    <TransExecutable dir="&BIN;" name="run.sh">
      <Options><Option name="inputpath" string="-i" description="the input"/></Options>
    </TransExecutable>
    <Options>
      <Option name="clientoption" optionkey="size" string="-size=" value="größer"/>
      <Option string="-config=" value="&MODULEBASE;\conf\a.ini"/>
    </Options>
    <FileExtensions>
      <InputExtensions><InputExtension extension=".prt"/></InputExtensions>
      <OutputExtensions><OutputExtension extension="jt"/><OutputExtension extension=".PDF"/></OutputExtensions>
    </FileExtensions>
    <TransErrorStrings><TransErrorStream string="&WORD;"/><TransInputStream string=""/></TransErrorStrings>
    <Postprocess provider="ACME" service="after"/>
    <Daemon exec="&BIN;/run.exe" args='-d &MODULEBASE;\x "two words"'/>
    <SiteNote><Option name="not ours"/></SiteNote>
  </Whole>
  <After provider="ACME" service="after" isactive="false" timeout="90s"><TransExecutable name="Module/run.exe"/></After>
  <Off provider="ACME" service="off" isactive="false" wrapperclass="&UNDECLARED;"/>
  <ErrorStrings><InputStream string="ERROR"/><ErrorStream string="Exception"/></ErrorStrings>
  <ErrorExclStrings><InputStreamExcl string="0 ERRORS"/><ErrorStreamExcl string="handled"/></ErrorExclStrings>
</Translators>
`

func wholeSpec(root string) *host.Spec {
	base := filepath.Join(root, "Module")
	exe, slash := filepath.Join(base, "run.exe"), string(filepath.Separator)
	return &host.Spec{
		Service: acme("whole"), MaxLimit: 4, Tries: 3, WaitTimeForReTries: 1500 * time.Millisecond, WaitTimeBetTrans: 2 * time.Second,
		Timeout: 5 * time.Minute, Licence: "nx", InputExtensions: []string{".prt"}, OutputExtensions: []string{".jt", ".PDF"},
		Script: script.Command{
			Program: filepath.Join(base, "run.sh"), Interpreter: exe, GoodExits: []int{1, 2},
			Options: []script.Option{
				{Name: "inputpath", String: "-i"},
				{Name: "clientoption", Key: "size", String: "-size=", Value: "größer"},
				{String: "-config=", Value: filepath.Join(base, "conf", "a.ini")},
			},
			Stdout: script.ErrorStrings{Exclusions: []string{"0 ERRORS"}},
			Stderr: script.ErrorStrings{Errors: []string{"Ungültig"}, Exclusions: []string{"handled"}},
		},
		Daemon: &host.Daemon{Exec: exe, Args: []string{"-d", base + slash + "x", "two words"}},
		Postprocess: &host.Spec{
			Service: acme("after"), MaxLimit: 1, Tries: 1, Timeout: 90 * time.Second, OutputNeeded: true,
			Script: script.Command{
				Program: exe,
				Stdout:  script.ErrorStrings{Errors: []string{"ERROR"}, Exclusions: []string{"0 ERRORS"}},
				Stderr:  script.ErrorStrings{Errors: []string{"Exception"}, Exclusions: []string{"handled"}},
			},
		},
	}
}

func utf16Of(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestTranslatorXMLAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	latin1, err := charmap.ISO8859_1.NewEncoder().String(strings.Replace(wholeXML, "UTF-8", "ISO-8859-1", 1))
	require.NoError(t, err)
	for name, text := range map[string]string{
		"clean":             wholeXML,
		"CRLF":              strings.ReplaceAll(wholeXML, "\n", "\r\n"),
		"BOM":               "\ufeff" + wholeXML,
		"UTF-16 declared":   utf16Of(unicode.BigEndian, strings.Replace(wholeXML, "UTF-8", "UTF-16", 1)),
		"UTF-16 by Notepad": utf16Of(unicode.LittleEndian, wholeXML),
		"Latin-1":           latin1,
		"capitals":          strings.NewReplacer(`"true"`, `"TRUE"`, `"false"`, `"False"`).Replace(wholeXML),
		"spaces":            strings.NewReplacer(`"true"`, `"true "`, `"ACME"`, `" ACME "`, `"4"`, `" 4"`, "1,2", "1, 2", `.sh"`, `.sh "`).Replace(wholeXML),
	} {
		t.Run(name, func(t *testing.T) {
			root := newRoot(t, files{TranslatorsFile: text})
			m, err := LoadModule(root)
			require.NoError(t, err)
			assert.Empty(t, m.Problems)
			assert.Equal(t, []*host.Spec{wholeSpec(root)}, m.Translators)
		})
	}
}

func TestModuleDefaultsAndWatchdog(t *testing.T) {
	t.Parallel()
	root := newRoot(t, files{TranslatorsFile: translators(entry("a", "", "")), ClientFile: "never opened=\\u"})
	m, err := LoadModule(root)
	require.NoError(t, err)
	assert.Equal(t, 3, m.MaximumTasks)
	assert.Equal(t, 50*time.Minute, specOf(t, m, "a").Timeout)
	assert.Equal(t, []string{"127.0.0.1:2001"}, m.SchedulerAddrs)
	assert.NotContains(t, m.keys.stamps, filepath.Join(root, ClientFile))

	save(t, root, files{ModuleFile: "MaximumProgress=500\nMonitorInterval=0.8\nScheduler.URL=rmi://node:2005"})
	m, err = LoadModule(root)
	require.NoError(t, err)
	assert.Equal(t, 400*time.Minute, specOf(t, m, "a").Timeout)
	assert.Equal(t, []string{"node:2005"}, m.SchedulerAddrs)
}

func TestPluginEntry(t *testing.T) {
	t.Parallel()
	sum := strings.Repeat("AB", 32)
	root := newRoot(t, files{
		"own.properties": "Tc.URL=http://tc/tc/\nService.Tc.PasswordFile=Module/pw\nGreeting=a, b\n",
		TranslatorsFile: translators(
			`<A provider="ACME" service="a" isactive="true" plugin="Module\run.exe" sha256="`+sum+`" settings="own.properties"/>`,
			`<B provider="ACME" service="b" isactive="true" plugin="tozipfile"/>`),
	})
	m, err := LoadModule(root)
	require.NoError(t, err)
	a, b := specOf(t, m, "a"), specOf(t, m, "b")
	assert.Equal(t, filepath.Join(root, "Module", "run.exe"), a.Plugin)
	assert.Equal(t, strings.ToLower(sum), a.Checksum)
	assert.Equal(t, map[string]string{
		"Tc.URL": "http://tc/tc", "Service.Tc.PasswordFile": filepath.Join(root, "Module", "pw"), "Greeting": "a, b",
	}, a.Settings)
	assert.Equal(t, "tozipfile", b.Plugin)
	assert.Nil(t, b.Settings)
}

func TestABadEntryDisablesOnlyItself(t *testing.T) {
	t.Parallel()
	bare := func(rest string) string { return `<T provider="ACME" service="bad" isactive="true" ` + rest + "</T>\n" }
	cases := map[string]string{
		`maxlimit: "many" must be a whole number`:      entry("bad", `maxlimit="many"`, ""),
		`timeout: "90" must be a time`:                 entry("bad", `timeout="90"`, ""),
		`OutputNeeded: "no" must be true or false`:     entry("bad", `OutputNeeded="no"`, ""),
		`isactive: "ture" must be true or false`:       strings.Replace(entry("bad", "", ""), "true", "ture", 1),
		"the Java class com.acme.Wrap":                 entry("bad", `wrapperclass="com.acme.Wrap"`, ""),
		"the entity &JAVABIN; has no value":            entry("bad", "", `<SysExecutable name="&JAVABIN;/java"/>`),
		"leads in a circle":                            entry("bad", "", `<Postprocess provider="ACME" service="bad"/>`),
		"its Postprocess ACME/none has no entry":       entry("bad", "", `<Postprocess provider="ACME" service="none"/>`),
		"none.properties is missing":                   entry("bad", `settings="none.properties"`, ""),
		"sha256 pins a plugin's binary":                entry("bad", `sha256="`+strings.Repeat("0", 64)+`"`, ""),
		"with no blank":                                entry("b d", "", ""),
		"is already active at":                         entry("a", "", ""),
		"gone.exe is missing":                          bare(`><TransExecutable dir="Module" name="gone.exe"/>`),
		"missing from both the root and the PATH":      bare(`><TransExecutable name="no-such-program"/>`),
		"there is nothing to run":                      bare(">"),
		"64 hexadecimal digits":                        bare(`plugin="Module/run.exe" sha256="abc">`),
		"give it both provider and service":            `<T provider="ACME" isactive="true"/>` + "\n",
		"an entry has one <TransExecutable> at most":   entry("bad", "", `<TransExecutable name="Module/run.exe"/>`),
		"is a folder: name the executable in it":       bare(`><TransExecutable dir="." name="Module"/>`),
		`ExclExitVal: "x" must be a whole number from`: entry("bad", `ExclExitVal="1,x"`, ""),
	}
	if runtime.GOOS != "windows" {
		cases["is a Windows path"] = bare(`><TransExecutable dir="D:\Dispatcher" name="a.exe"/>`)
		cases["is a Windows batch file"] = bare(`><TransExecutable dir="Module" name="a.BAT"/>`)
		cases["run chmod +x"] = bare(`><TransExecutable dir="Module" name="run.sh"/>`)
	}
	for want, bad := range cases {
		root := newRoot(t, files{TranslatorsFile: translators(entry("a", "", ""), bad, entry("z", "", ""))})
		require.NoError(t, os.Chmod(filepath.Join(root, "Module/run.sh"), 0o644))
		m, err := LoadModule(root)
		require.NoError(t, err, want)
		assert.Equal(t, []string{"a", "z"}, offered(m), want)
		if assert.Len(t, m.Problems, 1, want) {
			assert.Equal(t, Place{filepath.Join(root, TranslatorsFile), 3}, m.Problems[0].Place(), want)
			assert.Equal(t, Error, m.Problems[0].Severity, want)
			assert.Contains(t, m.Problems[0].Message, want)
		}
	}
}

func TestDropIns(t *testing.T) {
	t.Parallel()
	m, err := LoadModule(newRoot(t, files{
		TranslatorsFile: translators(`<ErrorStrings><InputStream string="all"/></ErrorStrings>`,
			`<T provider="ACME" service="c" isactive="false"/>`),
		DropInDir + "/a.xml":     translators(`<ErrorStrings><InputStream string="own"/></ErrorStrings>`, entry("a", "", "")),
		DropInDir + "/b.xml":     "<Translators>\r<T>\r\n</Translators>",
		DropInDir + "/c.XML":     entry("c", "", ""),
		DropInDir + "/.c.xml":    "an editor's lock",
		DropInDir + "/d.xml.bak": entry("d", "", ""),
	}))
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"a", "c"}, offered(m))
	assert.Equal(t, []string{"all", "own"}, specOf(t, m, "a").Script.Stdout.Errors)
	assert.Equal(t, []string{"all"}, specOf(t, m, "c").Script.Stdout.Errors)
	require.Len(t, m.Problems, 1)
	assert.Contains(t, m.Problems[0].Error(), "b.xml:3: the file is not well-formed XML")
}

func TestSlipsInXMLAreNamed(t *testing.T) {
	t.Parallel()
	m, err := LoadModule(newRoot(t, files{TranslatorsFile: translators(
		entry("a", `maxLimt="2"`, `<TransErrorString/><Options><Option name="inputPath" strng="-i"/></Options><ErrorStrings/>`),
		`<T provider="ACME" service="b" isActive="true"/>`)}))
	require.NoError(t, err)
	assert.Equal(t, []string{"a"}, offered(m))
	for _, want := range []string{
		"is maxlimit", "is <TransErrorStrings>", "is inputpath", "is string", "where its name is <TransErrorStrings>", "ACME/b is not offered",
	} {
		assert.Contains(t, joined(m.Problems), want)
	}
}

func TestLimitsOnXML(t *testing.T) {
	t.Parallel()
	laughs := `<!ENTITY e0 "ha">`
	for i := 1; i < 30; i++ {
		laughs += fmt.Sprintf(`<!ENTITY e%d "%s">`, i, strings.Repeat(fmt.Sprintf("&e%d;", i-1), 10))
	}
	using := func(declarations, use string) string {
		return "<!DOCTYPE Translators [" + declarations + "]>" + translators(entry("a", `licence="`+use+`"`, ""))
	}
	for want, text := range map[string]string{
		"more than the limit of 64 KiB":  using(laughs, "&e29;"),
		"more than the limit of 16 MiB":  using(`<!ENTITY e "`+strings.Repeat("x", 60_000)+`">`, strings.Repeat("&e;", 300)),
		"refers to itself":               using(`<!ENTITY e "&f;"><!ENTITY f "&e;">`, "&e;"),
		"is external, and is not read":   using(`<!ENTITY e SYSTEM "Module/run.sh">`, "&e;"),
		"holds markup":                   using(`<!ENTITY e "<a/>">`, "&e;"),
		"deeper than the limit of 32":    strings.Repeat("<a>", 1000),
		"larger than the limit of 4 MiB": translators(entry("a", "", "")) + strings.Repeat(" ", maxFileSize),
		"it is not UTF-8 text":           translators(entry("a", "licence='caf\xe9'", "")),
		"after the end of the root":      translators() + entry("a", "", ""),
		"the file has no element":        "",
	} {
		m, _ := LoadModule(newRoot(t, files{TranslatorsFile: text}))
		assert.Empty(t, m.Translators, want)
		assert.Contains(t, joined(m.Problems), want)
	}
}

func FuzzTranslatorXML(f *testing.F) {
	f.Add([]byte(wholeXML))
	f.Add([]byte(utf16Of(unicode.LittleEndian, entry("a", "", ""))))
	f.Add([]byte(`<!DOCTYPE a [<!ENTITY % p "x"><!ENTITY a "&a;&#x41;">]><a provider="&a;" service="b" isactive="true"/>`))
	root := newRoot(f, files{TranslatorsFile: ""})
	f.Fuzz(func(t *testing.T, data []byte) {
		require.NoError(t, os.WriteFile(filepath.Join(root, TranslatorsFile), data, 0o644))
		m, err := LoadModule(root)
		if err != nil {
			require.NotEmpty(t, m.Problems)
		}
		for _, e := range m.Entries {
			require.True(t, !e.Active || (e.Spec == nil) != (e.Faults == nil), "an active entry runs, or says why not")
		}
		for _, spec := range m.Translators {
			require.True(t, spec.Timeout > 0 && spec.Tries > 0 && spec.MaxLimit > 0)
			require.NotContains(t, fmt.Sprint(spec.Service, spec.Script.Options), unusableMark)
		}
	})
}

func BenchmarkLoadModule(b *testing.B) {
	for _, n := range []int{100, 1000, 10_000} {
		entries := make([]string, n)
		for i := range entries {
			entries[i] = entry(fmt.Sprint("s", i), "", `<Options><Option name="inputpath" string="-i"/></Options>`)
		}
		root := newRoot(b, files{TranslatorsFile: translators(entries...)})
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				m, _ := LoadModule(root)
				require.Len(b, m.Translators, n)
			}
		})
	}
}

func TestOptionsThatWouldVanishAreNamed(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		entry("a", "", `<Options><Option name="outdir" string=""/></Options>`): `"outdir" gets no value; the nearest known name is outputdir`,
		entry("a", "", `<Option><Option name="inputpath"/></Option>`):          "it must stand inside <Options>",
		`<T provider="ACME" service="a" isActive="true"/>`:                     `"isActive" is ignored; the nearest known one is isactive`,
	} {
		m, err := LoadModule(newRoot(t, files{TranslatorsFile: translators(text)}))
		require.NoError(t, err)
		assert.Contains(t, joined(m.Problems), want)
	}
}

func TestExitCodesOfWindowsMayBeWrittenWithOrWithoutASign(t *testing.T) {
	t.Parallel()
	m, err := LoadModule(newRoot(t, files{TranslatorsFile: translators(entry("a", `ExclExitVal="-1073741819, 3221225477"`, ""))}))
	require.NoError(t, err)
	assert.Equal(t, []int{0xC0000005, 0xC0000005}, specOf(t, m, "a").Script.GoodExits)
}
