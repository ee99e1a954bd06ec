package cli_test

import (
	"path/filepath"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
)

const (
	aZone    = "limit_req_zone $binary_remote_addr zone=z:1m rate=1r/s;\n"
	aLimit   = "limit_req zone=z burst=5 nodelay;\n"
	aBackend = "location / { proxy_pass http://127.0.0.1:9000; }\n"
)

func siteWith(lines string) string {
	return "server {\nlisten 80;\nserver_name a.example;\n" + lines + aBackend + "}\n"
}

func mainWith(lines string) string { return "events {}\nhttp {\n" + lines + "}\n" }

func TestAnAbsentFolderIsEmptyOnlyIfTheSitesAreElsewhere(t *testing.T) {
	const include = "include /etc/nginx/gone/*.conf;\n"
	run(t, "check", writeFile(t, "nginx.conf", mainWith(include+siteWith("")))).expect(0, "taken to be empty")
	for _, server := range []string{
		"",
		"server { server_name localhost; root html; }",
		"server { server_name a.example; return 301 https://a.example; }",
		siteWith("") + "server { server_name b.example; " + include + "}",
	} {
		run(t, "check", writeFile(t, "nginx.conf", mainWith(include+server))).expect(3, "was not found")
	}
	// The zone may be in that folder, so its absence is no fault.
	result := decode[checkResult](run(t, "check", "--format=json", writeFile(t, "nginx.conf", mainWith(include+siteWith(aLimit)))))
	if result.has("invalid-limit") != nil {
		t.Errorf("got %+v", result)
	}
}

type checkFinding struct {
	Rule, Severity, File string
	OnlyIf               string `json:"only_if"`
}

type checkResult struct{ Findings []checkFinding }

func (r checkResult) has(rule string) *checkFinding {
	for _, f := range r.Findings {
		if f.Rule == rule {
			return &f
		}
	}
	return nil
}

type files = map[string]string

func TestEveryLimitOfAFolderIsJudgedOrNamed(t *testing.T) {
	plain, limited := mainWith(siteWith("")), mainWith(aZone+siteWith(aLimit))
	stock, site := mainWith("include conf.d/*.conf;\n"), aZone+siteWith(aLimit)
	for _, c := range []struct {
		name  string
		files files
		exit  int
		want  string
	}{
		{"a second main file", files{"nginx.conf": plain, "nginx.prod.conf": limited}, 1, "nginx.prod.conf:7"},
		{"two of one rank", files{"a/nginx.conf": plain, "b/nginx.conf": limited}, 1, "b/nginx.conf:7"},
		{"a main file as text", files{"nginx.conf": plain, "prod.txt": limited}, 1, "prod.txt:7"},
		{"a template beside a stock site", files{"nginx.conf": stock, "conf.d/default.conf": siteWith(""),
			"templates/default.conf.template": site}, 1, "default.conf.template:5"},
		{"a site whose snippet has the limit", files{"nginx.conf": mainWith(aZone + siteWith("")),
			"off": siteWith("include limit.inc;\n"), "limit.inc": aLimit}, 1, "limit.inc:1"},
		{"a snippet", files{"nginx.conf": plain, "limit.inc": aLimit}, 3, "holds a limit that was not checked"},
		{"a script", files{"nginx.conf": plain, "setup.sh": "echo '" + aLimit + "' > x"}, 3, "setup.sh"},
		{"YAML", files{"nginx.conf": plain, "k.yaml": "kind: ConfigMap\ndata: |\n  " + aLimit}, 3, "ConfigMap"},
		{"a broken main file", files{"nginx.conf": plain, "prod.conf": "http {"}, 3, "prod.conf"},
		{"a backup and a manual", files{"nginx.conf": plain, "nginx.conf.bak": limited, "README.md": limited}, 0, "nginx.conf.bak"},
		{"a site with no limit", files{"nginx.conf": plain, "off": siteWith("")}, 0, "nothing includes it: off"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(nginxtest.Write(t, c.files))
			run(t, "check", ".").expect(c.exit, c.want)
		})
	}
}

func TestFixPatchesEachMainFileOfAFolder(t *testing.T) {
	limited := mainWith(aZone + siteWith(aLimit))
	t.Chdir(nginxtest.Write(t, files{
		"nginx.conf": limited, "nginx.prod.conf": limited, "x/a/nginx.conf": limited, "x/b/nginx.conf": limited,
	}))
	run(t, "trace", "x").expect(2, "several main files")
	run(t, "fix", "x").expect(0, "changes 2 files")
	run(t, "fix", ".", "--write", "--test-command=").expect(0, "nginx.prod.conf")
	run(t, "check", ".").expect(0)
}

func TestOnePanelsFoldersComeFromItsSettings(t *testing.T) {
	const app = "data/1panel/apps/openresty/openresty/"
	all := files{
		"usr/local/bin/1pctl":             "#!/bin/bash\nBASE_DIR=/data\n",
		app + ".env":                      "A=1\r\nWEBSITE_DIR=\"/data/1panel/sites\"\r\n",
		app + "conf/nginx.conf":           mainWith(aZone + "include /usr/local/openresty/nginx/conf/conf.d/*.conf;\n"),
		"data/1panel/sites/conf.d/a.conf": siteWith(aLimit),
	}
	t.Chdir(nginxtest.Write(t, all))
	run(t, "check", app+"conf/nginx.conf").expect(1, "robots-limited")
	run(t, "check", "--map", "/=.").expect(1, "robots-limited")
	all[app+".env"] = "WEBSITE_DIR=/srv/absent-sites"
	t.Chdir(nginxtest.Write(t, all))
	run(t, "check", app+"conf/nginx.conf").expect(3, "was not found")
}

func TestYAMLIsNamedForWhatItIs(t *testing.T) {
	for want, text := range map[string]string{
		"Kubernetes Ingress":   "\ufeff# c\r\n---\r\napiVersion: networking.k8s.io/v1\r\nkind: Ingress\r\n",
		"Kubernetes ConfigMap": "{{- if .Values.on }}\napiVersion: v1\nkind: ConfigMap\ndata:\n  nginx.conf: |\n    " + aLimit,
		"Kubernetes manifest":  "apiVersion: apps/v1\nkind: Deployment\n",
		"Compose":              "version: '3'\nservices:\n  web:\n    image: nginx\n",
		"Discourse":            "params:\n  b: 12\nrun:\n  - file:\n     contents: |\n       limit_req zone=z burst=$b nodelay;\n",
		"is YAML":              "- hosts: all\n",
	} {
		path := writeFile(t, "input.yml", text)
		run(t, "check", path).expect(2, want, "| crawlbrake check -")
		run(t, "check", filepath.Dir(path)).expect(2, want)
		runWith(t, text, "fix", "-").expect(2, want)
	}
}
