package hadoopconf

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv"
)

func document(body string) string {
	return `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">` + body + `</configuration>`
}

func xmlProperty(name, value, more string) string {
	return fmt.Sprintf("<property><name> %s </name><value>%s</value>%s</property>", name, value, more)
}

func TestLoad(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HADOOP_CONF_DIR", dir)
	t.Setenv("SET", "from env")
	testenv.WriteFile(t, dir+"/more/included.xml", document(xmlProperty("included", "yes", "")))
	testenv.WriteFile(t, dir+"/core-site.xml", `<?xml version="1.0" encoding="ISO-8859-1"?>`+document(
		xmlProperty("latin", "caf\xe9", "<description>text</description>")+
			xmlProperty("locked", "site", "<final>true</final>")+xmlProperty("forced", "site", "<final>true</final>")+
			xmlProperty("open", "site", "")+xmlProperty("old.name", "1", "")+
			`<property name="attribute" value=" kept "/><xi:include href="more/included.xml"/>`+
			`<xi:include href="absent.xml"><xi:fallback>`+xmlProperty("fallback", "used", "")+`</xi:fallback></xi:include>`))
	var options Options
	testenv.Must(t, options.AddFile(testenv.WriteFile(t, dir+"/job.xml", document(
		xmlProperty("locked", "job", "")+xmlProperty("open", "job", "")+xmlProperty("new.name", "2", "")))))
	for _, assignment := range []string{"forced=a=b", "ignored", "which=open", "expanded=${${which}} ${env.SET} ${env.UNSET:-x} ${unknown}"} {
		testenv.Must(t, options.Define(assignment))
	}
	conf, err := options.Load()
	testenv.Must(t, err)
	for names, want := range map[string]string{
		"latin": "café", "locked": "site", "forced": "a=b", "open": "job", "attribute": " kept ", "included": "yes", "fallback": "used",
		"old.name new.name": "2", "new.name old.name": "2", "expanded": "job from env x ${unknown}", "ignored": "",
	} {
		if got, err := conf.Get(strings.Fields(names)...); got != want || err != nil {
			t.Errorf("%s = %q, %v; want %q", names, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for content, want := range map[string]string{
		document(`<xi:include href="conf.xml"/>`):                                 "loop",
		document(`<xi:include href="absent.xml"/>`):                               "absent.xml",
		document(xmlProperty("a", "${b}", "") + xmlProperty("b", "${a}${a}", "")): "loop",
		"a=b": "not XML",
		document(strings.Repeat(" ", maxFileBytes)): "limit",
	} {
		var conf Conf
		err := conf.Load(testenv.WriteFile(t, filepath.Join(t.TempDir(), "conf.xml"), content))
		if err == nil {
			_, err = conf.Get("a")
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.80s: got %v, want %q", content, err, want)
		}
	}
	t.Setenv("HADOOP_CONF_DIR", filepath.Join(t.TempDir(), "mistyped"))
	if _, err := FromEnvironment(); err == nil {
		t.Error("a missing HADOOP_CONF_DIR was accepted")
	}
}

func FuzzConf(f *testing.F) {
	f.Add(xmlProperty("a", "${a}}${${b}", ""))
	f.Add(`<property name="b" value="${env.X-}${"/>`)
	f.Fuzz(func(t *testing.T, body string) {
		if strings.Contains(body, "href") {
			return // it could name any file of this machine
		}
		var conf Conf
		_ = conf.Load(testenv.WriteFile(t, filepath.Join(t.TempDir(), "conf.xml"), document(body)))
		for _, name := range conf.Names() {
			if value, _ := conf.Get(name); len(value) > max(maxValueBytes, len(body)*3) {
				t.Errorf("%s grew to %d bytes", name, len(value))
			}
		}
	})
}

func TestSystemFolderIsTheLastResort(t *testing.T) {
	defer func(usual string) { systemFolder = usual }(systemFolder)
	systemFolder = t.TempDir()
	t.Setenv("HADOOP_HOME", "")
	testenv.WriteFile(t, filepath.Join(systemFolder, "core-site.xml"), document(xmlProperty("fs.defaultFS", "hdfs://nn", "")))
	for dir, want := range map[string]string{"": "hdfs://nn", t.TempDir(): ""} {
		t.Setenv("HADOOP_CONF_DIR", dir)
		conf, err := FromEnvironment()
		testenv.Must(t, err)
		if got, _ := conf.Get("fs.defaultFS"); got != want {
			t.Errorf("with HADOOP_CONF_DIR=%s: got %q, want %q", dir, got, want)
		}
	}
}
