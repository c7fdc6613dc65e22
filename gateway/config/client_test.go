package config

import (
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const wholeProperties = `Tc.URL=http://tc:7001/tc
Service.Tc.User=dcproxy
Service.Tc.Group=größe
Service.PollingInterval=0.25
Service.Lease=90s
Staging.Dir=my stage
Service.RequestCleanup.Successful.Interval=60
Service.RequestCleanup.Successful.Threshold=30
Service.DataSetOwner=CAD
Service.StoreJTFilesInSourceVol=true
Service.Filters=TranslatorFilter,PriorityFilter
Service.TranslatorFilter.Provider=ACME,ACME
Service.TranslatorFilter.Translator=a,\
    b
Service.PriorityFilter.Provider=ACME
Service.PriorityFilter.Translator=b
Service.PriorityFilter.Priority=2
ACME.a.BadChars=#&
Translator.ACME.a.Prepare=com.teamcenter.ets.translator.ugs.basic.TaskPrep
Translator.ACME.a.Load=plugin:Module/run.exe
Translator.ACME.a.Duplicate=false
Translator.ACME.a.LogsForComplete=true
Translator.ACME.a.SourceTypes=Text,PDF
Translator.ACME.a.Split.PDF=ACME/b
Translator.ACME.a.Colour=red
Translator.ACME.a.Result.tar.gz=Zip,ZIPFILE,IMAN_Rendering
`

func TestPropertiesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	crlf := strings.ReplaceAll(wholeProperties, "\n", "\r\n")
	for name, text := range map[string]string{
		"clean":               wholeProperties,
		"CRLF":                crlf,
		"BOM":                 "\ufeff" + crlf,
		"UTF-16":              utf16Of(unicode.LittleEndian, crlf),
		"escapes":             strings.NewReplacer("ö", `\u00f6`, "ß", `\u00DF`, "http:", `http\:`).Replace(wholeProperties),
		"capitals":            strings.NewReplacer("true", "TRUE", "false", "False", "CAD", "cad").Replace(wholeProperties),
		"trailing spaces":     strings.ReplaceAll(wholeProperties, "\n", " \t\r\n"),
		"spaces after commas": strings.ReplaceAll(wholeProperties, ",", ", "),
		"spaces around":       strings.ReplaceAll(wholeProperties, "=", " = "),
		"no equals":           strings.ReplaceAll(wholeProperties, "=", " "),
		"two equals":          strings.NewReplacer("URL=", "URL==", "Load=", "Load==", "Filters=", "Filters==").Replace(wholeProperties),
		"quotes":              regexp.MustCompile(`(?m)=([^#\n]*[^\\\n])$`).ReplaceAllString(strings.Replace(wholeProperties, "Colour=", "Colour ", 1), `="$1"`),
		"no last newline":     strings.TrimSpace(wholeProperties),
		"Latin-1 comment":     "# caf\xe9 \\\n" + wholeProperties,
	} {
		t.Run(name, func(t *testing.T) {
			root := newRoot(t, files{ClientFile: text})
			c, err := LoadClient(root)
			require.NoError(t, err)
			assert.Empty(t, c.Problems)
			assert.Equal(t, []string{"http://tc:7001/tc", "dcproxy", "größe"}, []string{c.URL, c.User, c.Group})
			assert.Equal(t, []time.Duration{250 * time.Millisecond, 90 * time.Second}, []time.Duration{c.PollingInterval, c.Lease})
			assert.Equal(t, filepath.Join(root, "my stage"), c.StagingDir)
			assert.Equal(t, Cleanup{time.Hour, 30 * time.Minute}, c.CleanSuccessful)
			assert.Zero(t, c.CleanUnsuccessful.Interval)

			assert.NoError(t, c.Filter.Admits(acme("a"), 0, "alice"))
			assert.NoError(t, c.Filter.Admits(acme("b"), 2, "alice"))
			assert.ErrorContains(t, c.Filter.Admits(acme("b"), 1, "alice"), "PriorityFilter")
			assert.ErrorContains(t, c.Filter.Offers(acme("c")), "TranslatorFilter")

			route := c.Route(acme("a"))
			require.NoError(t, route.Check(true))
			assert.Equal(t, []Stage{{Kind: Basic}, {Plugin, filepath.Join(root, "Module", "run.exe")}}, []Stage{route.Prepare, route.Load})
			assert.True(t, route.LogsForComplete && !route.CheckDuplicates)
			assert.Equal(t, []string{"Text", "PDF"}, route.SourceTypes)
			assert.Subset(t, route.Settings, map[string]string{
				"Result.tar.gz": "Zip,ZIPFILE,IMAN_Rendering", "SourceTypes": "Text,PDF", "Split.PDF": "ACME/b", "Colour": "red",
				"ACME.a.BadChars": "#&", "Service.DataSetOwner": "CAD", "Service.StoreJTFilesInSourceVol": "true",
			})
			assert.NotContains(t, route.Settings, "Tc.URL")
		})
	}
}

func TestValuesThatStopTheClient(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		`Staging.Dir=C:\temp\new`:               "Java's rules for backslashes mangle the path",
		`Staging.Dir=D:\users\stage`:            "Java's rules for backslashes mangle the path",
		`Service.Tc.PasswordFile=conf\password`: "Java's rules for backslashes mangle the path",
		"Staging.Dir=stage\\\nService.Lease=1m": "joins the next line",
		"Service.Tc.Group=caf\xe9":              "not UTF-8 text",
		"Service.Tc.Sessions=0":                 "from 1 to 256",
		"Service.PollingInterval=0":             "above zero",
		"Service.PollingInterval=NaN":           "must be a number",
		"Service.Lease=10":                      "with its unit",
		"Console.Listen=8080":                   "host:port",
		"Tc.URL=tc:7001/tc":                     "starts with http",
		"Tc.URL=http://me:hunter2@tc/tc":        "must not hold a login",
	} {
		_, err := LoadClient(newRoot(t, files{ClientFile: account + line}))
		require.ErrorContains(t, err, "Service.properties:3: ", line)
		assert.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	_, err := LoadClient(newRoot(t, nil))
	assert.ErrorContains(t, err, "Tc.URL is not set")
}

func TestAFilterThatCannotBeReadStopsClaiming(t *testing.T) {
	t.Parallel()
	const pairs = "Service.Filters=TranslatorFilter\nService.TranslatorFilter.Provider="
	for text, want := range map[string]string{
		pairs + "ACME\nService.TranslatorFilter.Translator=a,b": "unequal length",
		pairs:                              "lists no translator",
		"Service.Filters=com.acme.Filter":  "cannot run here",
		"Service.Filters=OwningUserFilter": "names no user",
	} {
		c, err := LoadClient(newRoot(t, files{ClientFile: account + text}))
		require.NoError(t, err)
		assert.ErrorContains(t, c.Filter.Admits(acme("a"), 3, "alice"), want)
		assert.Contains(t, joined(c.Problems), want)
	}
	c, err := LoadClient(newRoot(t, files{ClientFile: account + "Service.Filters=OwningUserFilter\nService.OwningUserFilter.User=alice"}))
	require.NoError(t, err)
	assert.NoError(t, c.Filter.Admits(acme("a"), 1, "Alice"))
	assert.Error(t, c.Filter.Admits(acme("a"), 1, "bob"))
}

func TestABadRouteStopsOnlyItsService(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"Prepare=com.acme.TaskPrep": "the Java class com.acme.TaskPrep",
		"Load=fancy":                "must be basic, none or plugin:PATH",
		`Load=plugin:bin\tool`:      "mangle",
		"Result.pdf=PDF":            "DatasetType,NamedReference,Relation",
		"Split.PDF=other":           "PROVIDER/service",
		"Prepare=basic":             "Translator.ACME.bad.Load is not set",
	} {
		c, err := LoadClient(newRoot(t, files{ClientFile: account + "Translator.ACME.good.Load=basic\nTranslator.ACME.bad." + line}))
		require.NoError(t, err)
		assert.ErrorContains(t, c.Route(acme("bad")).Check(true), want)
		assert.NoError(t, c.Route(acme("good")).Check(true))
		assert.NoError(t, c.Route(acme("direct")).Check(false))
	}
}

func jarOf(t *testing.T, name, text string) string {
	var jar strings.Builder
	archive := zip.NewWriter(&jar)
	w, err := archive.Create(name)
	require.NoError(t, err)
	_, err = w.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	return jar.String()
}

func TestImports(t *testing.T) {
	t.Parallel()
	c, err := LoadClient(newRoot(t, files{
		ClientFile: "import A; Jarred, Gone\nService.Tc.User=main\n",
		"DispatcherClient/conf/DispatcherClient.properties": "Tc.URL=http://tc/tc",
		"DispatcherClient/conf/A.properties":                "import=B,Service\nService.Tc.User=imported",
		"DispatcherClient/conf/B.properties":                "import=A\nTranslator.ACME.b.Load=basic",
		"DispatcherClient/lib/a.jar":                        "not a zip",
		"DispatcherClient/lib/b.jar":                        jarOf(t, "Jarred.properties", "\nTranslator.ACME.j.Load=com.acme.Load"),
	}))
	require.NoError(t, err)
	assert.Equal(t, "main", c.User)
	assert.Equal(t, Basic, c.Route(acme("b")).Load.Kind)
	assert.ErrorContains(t, c.Route(acme("j")).Check(true), "b.jar!/Jarred.properties:2: ")
	assert.Len(t, c.Problems, 2)
	assert.Contains(t, joined(c.Problems), "Service.properties:1: the import Gone.properties is neither")

	_, err = LoadClient(newRoot(t, files{
		ClientFile: account + "import=Big", "DispatcherClient/lib/a.jar": jarOf(t, "Big.properties", strings.Repeat("#", maxFileSize+1)),
	}))
	assert.ErrorContains(t, err, "larger than the limit of 4 MiB")
}

func TestSlipsInPropertiesAreNamed(t *testing.T) {
	t.Parallel()
	c, err := LoadClient(newRoot(t, files{ClientFile: account + "Service.PolingInterval=3\nTranslator.ACME.a.Prepre=basic\nStaging.Dir=a # b"}))
	require.NoError(t, err)
	assert.Regexp(t, `(?m)^warning .*:3: .*PolingInterval.* is Service.PollingInterval$`, joined(c.Problems))
	assert.Regexp(t, `(?m)^warning .*:4: .*Prepre.* is Translator.ACME.a.Prepare$`, joined(c.Problems))
	assert.Regexp(t, `(?m)^warning .*:5: .*part of the value`, joined(c.Problems))
}

func TestScheduler(t *testing.T) {
	t.Parallel()
	s, err := LoadScheduler(newRoot(t, files{
		"Scheduler/conf/transcheduler.properties": "Host=0.0.0.0\nPort=3001\nPeers=a:3001, b:3001\nLicence.nx=2",
	}))
	require.NoError(t, err)
	assert.Empty(t, s.Problems)
	assert.Equal(t, []string{"127.0.0.1:3001", "a:3001", "b:3001"}, s.SchedulerAddrs)
	assert.Equal(t, map[string]int{"nx": 2}, s.Licences)

	s, err = LoadScheduler(newRoot(t, files{SchedulerFile: "Peers=127.0.0.1:2001,b:2001"}))
	require.NoError(t, err)
	_, err = s.Cluster()
	assert.ErrorContains(t, err, ":1: Peers must list three different nodes")
}

func TestPassword(t *testing.T) {
	t.Setenv(PasswordVariable, "from the variable")
	root := newRoot(t, files{ClientFile: account + "Service.Tc.PasswordFile=pw"})
	c, err := LoadClient(root)
	require.NoError(t, err)
	for _, text := range []string{" pä ss ", " pä ss \n", "\ufeff pä ss \r\n", utf16Of(unicode.LittleEndian, " pä ss \r\n")} {
		save(t, root, files{"pw": text})
		password, err := c.Password()
		require.NoError(t, err)
		assert.Equal(t, " pä ss ", password)
	}
	require.NoError(t, os.Remove(filepath.Join(root, "pw")))
	password, err := c.Password()
	require.NoError(t, err)
	assert.Equal(t, "from the variable", password)
}

// FuzzProperties reads any bytes, and reads back any text that is written in Java's escapes.
func FuzzProperties(f *testing.F) {
	f.Add(wholeProperties)
	f.Add("a\\\r\n\\u12=\\\\ \\\n😀\\")
	root := newRoot(f, files{ClientFile: ""})
	f.Fuzz(func(t *testing.T, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(root, ClientFile), []byte(text), 0o644))
		if c, err := LoadClient(root); err == nil {
			require.True(t, c.URL != "" && c.PollingInterval > 0 && c.Sessions > 0)
		}
		if text == "" || !utf8.ValidString(text) {
			return
		}
		var escaped strings.Builder
		for _, unit := range utf16.Encode([]rune(text)) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
		all := parseProperties("f", fmt.Appendf(nil, "%s = \\\r\n  %[1]s\r\n", escaped.String()))
		require.Len(t, all, 1)
		require.Equal(t, []string{text, text}, []string{all[0].key, all[0].value})
	})
}
