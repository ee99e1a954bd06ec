package conf_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

type files = map[string]string

func roots(c *conf.Config) string {
	var outlines []string
	for _, f := range c.Roots {
		outlines = append(outlines, outline(f.Directives))
	}
	return strings.Join(outlines, " + ")
}

func TestLoad(t *testing.T) {
	for _, c := range []struct {
		name, path   string
		files        files
		mappings     []source.Mapping
		want, notice string
	}{
		{name: "relative includes start at the main file", path: "nginx.conf",
			files: files{"nginx.conf": "http { include d/a; }", "d/a": "include b;", "b": "top;", "d/b": "beside;"},
			want:  "http{include|d/a<include|b<top;>;>;}"},
		{name: "a glob is sorted and skips hidden files", path: "nginx.conf",
			files: files{"nginx.conf": "http { include d/*.conf; }", "d/b.conf": "b;", "d/a.conf": "a;",
				"d/.c.conf": "c;", "d/a.conf.bak": "e;"},
			want: "http{include|d/*.conf<a;><b;>;}"},
		{name: "a glob in a copy with brackets in its name", path: "site [1]/nginx.conf",
			files: files{"site [1]/nginx.conf": "http { include d/*/*.conf; }", "site [1]/d/e/a.conf": "a;"},
			want:  "http{include|d/*/*.conf<a;>;}"},
		{name: "a glob that matches nothing", path: "nginx.conf",
			files: files{"nginx.conf": "http { include d/*.conf; }"},
			want:  "http{include|d/*.conf;}", notice: "matches no file"},
		{name: "one file twice is no cycle", path: "nginx.conf",
			files: files{"nginx.conf": "http { include a; include a; }", "a": "b;"},
			want:  "http{include|a<b;>;include|a<b;>;}"},
		{name: "includes that cannot be read", path: "nginx.conf",
			files: files{"nginx.conf": "include a; include d; include {{ e }};", "d/f": ""},
			want:  "include|a(no file);include|d(unreadable);include|{{ e }}(placeholder);"},
		{name: "a lone site file", path: "site [1]/sites/a",
			files: files{"site [1]/sites/a": "server { include snippets/b; include gone/*; }", "site [1]/snippets/b": "b;"},
			want:  "server{include|snippets/b<b;>;include|gone/*(no folder);}"},
		{name: "a copy of /etc/nginx", path: "nginx.conf",
			files: files{"nginx.conf": "http { include /etc/nginx/mime.types; }", "mime.types": "copy;"},
			want:  "http{include|/etc/nginx/mime.types<copy;>;}", notice: "seems to be a copy"},
		{name: "the longest mapping of whole folders wins", path: "nginx.conf",
			files: files{"nginx.conf": "http { include /m/in/a; include /m/inner/*; }", "one/in/a": "wrong;",
				"one/inner/b": "b;", "two/a": "a;"},
			mappings: []source.Mapping{{From: "/m/in/", To: "two"}, {From: "/m", To: "one"}},
			want:     "http{include|/m/in/a<a;>;include|/m/inner/*<b;>;}"},
		{name: "a comment that reads like a dump's heading", path: "nginx.conf",
			files: files{"nginx.conf": "# configuration file for example.com:\nhttp { include a; }", "a": "b;"},
			want:  "http{include|a<b;>;}"},
		{name: "a dump that lacks a file", path: "dump",
			files: files{"dump": "# configuration file /m/nginx.conf:\ninclude a;\n", "a": "b;"},
			want:  "include|a(not in dump);"},
		{name: "a folder's main file decides", path: ".",
			files: files{"nginx.conf": "http { include on; }", "on": "server { a; }", "off": "server { b; }",
				"old/nginx.conf": "http { c; }"},
			want: "http{include|on<server{a;}>;}", notice: "nginx.conf was taken as the main"},
		{name: "a folder of sites", path: ".",
			files: files{"a.conf": "limit_req_zone k;", "b.conf": "server { include a.conf; }", "c.conf": "server { c; }",
				"c.conf.bak": "server {", "README.md": "server {", ".git/x": "server {", "image": "server {\x00"},
			want: "server{include|a.conf<limit_req_zone|k;>;} + server{c;}"},
		{name: "a folder whose sites are deployed elsewhere", path: ".",
			files: files{"nginx.conf": "http { include enabled/*; }", "sites/a": "server { a; }"},
			want:  "http{include|enabled/*(no folder);} + server{a;}", notice: "as if the http block included it: sites/a"},
		{name: "a template stands in for its file", path: ".",
			files: files{"nginx.conf.j2": "http { include /m/limits.conf; }", "t/limits.conf.j2": "a;"},
			want:  "http{include|/m/limits.conf<a;>;}", notice: "in place of /m/limits.conf"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(nginxtest.Write(t, c.files))
			config, err := conf.Load(c.path, conf.Options{Mappings: c.mappings})
			testprog.Must(t, err)
			if got := roots(config); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			if got := strings.Join(config.Notices, "\n"); !strings.Contains(got, c.notice) || c.notice == "" && got != "" {
				t.Errorf("the notices are %q, want %q", got, c.notice)
			}
		})
	}
}

func TestAStreamDoesNotShowThatAFolderIsAbsent(t *testing.T) {
	t.Chdir(t.TempDir())
	config, err := conf.Read("<stdin>", strings.NewReader("http { include conf.d/*.conf; }"), conf.Options{})
	testprog.Must(t, err)
	if got, want := roots(config), "http{include|conf.d/*.conf(no folder);}"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestGlobsTellWhatANewFileWouldBeLoadedBy(t *testing.T) {
	dir := filepath.Join(nginxtest.Write(t, files{"site [1]/nginx.conf": "http { include d/[!_]*; }"}), "site [1]")
	t.Chdir(dir)
	config, err := conf.Load("nginx.conf", conf.Options{})
	testprog.Must(t, err)
	for name, want := range map[string]bool{"d/a.bak": true, "d/_a": false, "d/.a": false, "d/e/a": false, "a": false} {
		if source.GlobMatches(config.Globs[0], filepath.Join(dir, name)) != want {
			t.Errorf("that %s loads %s is not %v", config.Globs[0], name, want)
		}
	}
}

// chain returns files 0 to n, each of which includes the next so many times.
func chain(n, times int) files {
	all := files{fmt.Sprint(n): "end;"}
	for i := range n {
		all[fmt.Sprint(i)] = strings.Repeat(fmt.Sprintf("include %d;", i+1), times)
	}
	return all
}

func nested(depth int, inner string) string {
	return strings.Repeat("a {", depth) + inner + strings.Repeat("}", depth)
}

func TestLoadRefuses(t *testing.T) {
	for _, c := range []struct {
		name, path string
		files      files
		want       string
	}{
		{"missing", "a", nil, "cannot read a: no such file"},
		{"empty", "a", files{"a": bom + "\r\n"}, "a is empty"},
		{"error in an include", "a", files{"a": "include b;", "b": "\n c"}, "b:2:2: "},
		{"cycle", "a", files{"a": "include b;", "b": "include c;", "c": "\ninclude ./b;"}, "c:2:1: include cycle: b -> c -> b"},
		{"cycle through a glob", "a", files{"a": "include *;"}, "include cycle: a -> a"},
		{"deep includes", "0", chain(source.MaxDepth+1, 1), "more than 100 deep"},
		{"deep blocks and includes", "a", files{"a": nested(50, "include b;"), "b": nested(50, "")}, "more than 100 deep"},
		{"deep only the second time", "a", files{"a": "include b;" + nested(50, "include b;"), "b": nested(50, "")},
			"more than 100 deep"},
		{"includes that multiply", "0", chain(12, 10), "expand to more than"},
		{"folder without config", ".", files{"notes": "hello"}, "found no nginx config"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(nginxtest.Write(t, c.files))
			if _, err := conf.Load(c.path, conf.Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestTheDeepestNestingIsRead(t *testing.T) {
	for _, all := range []files{chain(source.MaxDepth, 1), {"0": nested(source.MaxDepth, "end;")}} {
		config, err := conf.Load(filepath.Join(nginxtest.Write(t, all), "0"), conf.Options{})
		testprog.Must(t, err)
		if !conf.Holds(conf.Walk(config.Roots[0].Directives), "end") {
			t.Error("the innermost directive is lost")
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestTooMuchConfigIsRefused(t *testing.T) {
	t.Chdir(nginxtest.Write(t, files{"main": "include fits;", "fits": "", "large": ""}))
	testprog.Must(t, os.Truncate("fits", source.MaxBytes))
	testprog.Must(t, os.Truncate("large", source.MaxBytes+1))
	_, alone := conf.Load("large", conf.Options{})
	_, together := conf.Load("main", conf.Options{})
	_, stream := conf.Read("-", endless{}, conf.Options{})
	for name, err := range map[string]error{"one file": alone, "files together": together, "a stream": stream} {
		if err == nil || !strings.Contains(err.Error(), "more than 64 MiB") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestALinkedFileIsOneFile(t *testing.T) {
	t.Chdir(nginxtest.Write(t, files{"nginx.conf": "http { include link; include site; }", "site": "server {}"}))
	testprog.Must(t, os.Symlink("site", "link"))
	testprog.Must(t, os.Symlink("gone", "dangling"))
	config, err := conf.Load(".", conf.Options{})
	testprog.Must(t, err)
	if len(config.Files) != 2 || filepath.Base(config.Files[1].Real) != "site" || len(config.Notices) != 1 {
		t.Errorf("got %d files, the last at %s, and notices %q", len(config.Files),
			config.Files[len(config.Files)-1].Real, config.Notices)
	}
}

func TestFilesAndDumpsGiveWhatNginxLoads(t *testing.T) {
	dir := nginxtest.Write(t, files{
		"nginx.conf":    "pid pid;\nevents {}\nhttp {\n access_log off;\n include d/[!_]*.conf;\n include d/?/*;\n}\n",
		"d/b.conf":      "# \xcf\xde\r\ninclude shared;\r\n",
		"d/a.conf":      "include shared; # no line end",
		"d/Z.conf":      "",
		"d/_off.conf":   "not_loaded;",
		"d/.draft.conf": "not_loaded;",
		"d/e/f":         "index f;\n",
		"shared":        "\nindex shared;\n",
	})
	main := filepath.Join(dir, "nginx.conf")
	output, err := exec.Command(testprog.Find(t, "nginx"), "-T", "-p", dir, "-c", main, "-e", "stderr").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	places := func(c *conf.Config) (list []string) {
		for d := range conf.Walk(c.Roots[0].Directives) {
			list = append(list, fmt.Sprint(d.Place(), " ", d, " ", len(d.Included), d.Unread))
		}
		return list
	}
	onDisk, err := conf.Load(main, conf.Options{})
	testprog.Must(t, err)
	testprog.Must(t, os.RemoveAll(dir))
	for _, text := range []string{string(output), bom + strings.ReplaceAll(string(output), "\n", "\r\n")} {
		dump, err := conf.Read("-", strings.NewReader(text), conf.Options{})
		testprog.Must(t, err)
		if got, want := places(dump), places(onDisk); !slices.Equal(got, want) {
			t.Errorf("the dump gives\n%q\nand the files\n%q", got, want)
		}
		if want := strings.Count(text, "# configuration file "); len(dump.Files) != want {
			t.Errorf("read %d files, and nginx read %d", len(dump.Files), want)
		}
		if slices.ContainsFunc(dump.Files, func(f *conf.File) bool { return f.Real != "" }) {
			t.Error("a file of a dump claims to be on disk, where it could be written")
		}
	}
}

func TestWithEditsLeavesTheDiskAlone(t *testing.T) {
	t.Chdir(nginxtest.Write(t, files{"main": "include a;", "a": "old;"}))
	config, err := conf.Load("main", conf.Options{})
	testprog.Must(t, err)
	edited, err := config.WithEdits(files{"a": "new;"})
	testprog.Must(t, err)
	again, err := conf.Load("main", conf.Options{})
	testprog.Must(t, err)
	if roots(edited) != "include|a<new;>;" || roots(config) != "include|a<old;>;" || roots(again) != roots(config) {
		t.Errorf("edited %s, original %s, on disk %s", roots(edited), roots(config), roots(again))
	}
}

func TestDiscoverPutsPanelsFirst(t *testing.T) {
	dir := nginxtest.Write(t, files{"etc/nginx/nginx.conf": "", "www/server/nginx/conf/nginx.conf": ""})
	got, err := conf.Discover([]source.Mapping{{From: "/", To: dir}})
	want := []string{dir + "/www/server/nginx/conf/nginx.conf", dir + "/etc/nginx/nginx.conf"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	_, err = conf.Discover([]source.Mapping{{From: "/", To: t.TempDir()}})
	if err == nil || !strings.Contains(err.Error(), "/etc/nginx/nginx.conf") {
		t.Errorf("got %v, want the places that were tried", err)
	}
}

func TestOnePanelMountsAreMapped(t *testing.T) {
	const home = "apps/openresty/openresty/conf/"
	for _, sites := range []string{home + "conf.d/", "www/conf.d/"} {
		dir := nginxtest.Write(t,
			files{home + "nginx.conf": "http { include /usr/local/openresty/nginx/conf/conf.d/*; }", sites + "a": "site;"})
		config, err := conf.Load(filepath.Join(dir, home, "nginx.conf"), conf.Options{})
		testprog.Must(t, err)
		if !conf.Holds(conf.Walk(config.Roots[0].Directives), "site") {
			t.Errorf("the site in %s is missing from %s", sites, roots(config))
		}
	}
}
