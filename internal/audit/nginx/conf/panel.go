package conf

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
)

const (
	panelConf        = "/apps/openresty/openresty/conf"
	panelDefaultMain = "/opt/1panel" + panelConf + "/nginx.conf"
	panelControl     = "/usr/local/bin/1pctl"
	maxSettingsBytes = 1 << 20
)

// panelMappings returns the folders that 1Panel mounts into the container of its OpenResty, if the config is 1Panel's.
func (c *Config) panelMappings() []source.Mapping {
	dir := c.Dir
	if !strings.HasSuffix(dir, panelConf) {
		dir = c.resolve(dir)
	}
	panel, isPanel := strings.CutSuffix(dir, panelConf)
	if !isPanel {
		return nil
	}
	www, sites := filepath.Join(c.Dir, "../www"), filepath.Join(c.Dir, "conf.d")
	if folder := c.panelWebsites(panel); folder != "" { // the layout since 1Panel 2
		www, sites = folder, folder+"/conf.d"
	}
	return []source.Mapping{
		{From: "/usr/local/openresty/nginx/conf/conf.d", To: sites},
		{From: "/usr/local/openresty/nginx/conf", To: c.Dir},
		{From: "/usr/local/openresty/1pwaf/data", To: filepath.Join(c.Dir, "../1pwaf/data")},
		{From: "/www", To: www},
	}
}

// panelWebsites returns where 1Panel 2 keeps its sites, or "" for 1Panel 1.
func (c *Config) panelWebsites(panel string) string {
	app := filepath.Dir(panel + panelConf)
	folder := readSetting(c.FileSystem(), app+"/.env", "WEBSITE_DIR")
	mapped, isMapped := source.Map(c.options.Mappings, folder)
	_, inPanel, isInPanel := strings.Cut(folder, "/1panel/")
	switch {
	case folder == "" && c.exists(panel+"/www/conf.d"):
		return panel + "/www"
	case folder == "":
		return ""
	case isMapped:
		return mapped
	case !isAbsolute(folder):
		return filepath.Join(app, folder)
	case isInPanel && c.exists(filepath.Join(panel, inPanel)): // this also finds it in a copy
		return filepath.Join(panel, inPanel)
	}
	return folder
}

// panelMainFile returns the main file under the base folder that 1Panel was installed in.
func panelMainFile(mappings []source.Mapping) string {
	control, _ := source.Map(mappings, panelControl)
	return filepath.Join(cmp.Or(readSetting(source.Disk{}, control, "BASE_DIR"), "/opt"), "1panel", panelConf, "nginx.conf")
}

// readSetting returns the value of a NAME=VALUE line, or "" if the file or the line is missing.
func readSetting(files source.FileSystem, path, name string) string {
	text, _ := readFile(files, path, maxSettingsBytes)
	setting := regexp.MustCompile(`(?m)^\s*(?:export\s+)?` + name + `\s*=[ \t]*["']?([^"'#\r\n]*)`)
	m := setting.FindStringSubmatch(strings.TrimPrefix(text, bom))
	if m == nil {
		return ""
	}
	return strings.TrimSpace(m[1])
}
