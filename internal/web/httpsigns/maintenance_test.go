package httpsigns

import "testing"

func TestSaysMaintenance(t *testing.T) {
	for title, want := range map[string]bool{
		"Down for maintenance": true, "Site Maintenance": true, "Maintenance - Tea shop": true, "We'll be back soon!": true,
		"Tea shop is under maintenance": true, "网站维护中": true, "系统升级维护通知": true, "抱歉，站点已暂停": true,
		"Garden maintenance in Leeds": false, "Acme Maintenance": false, "设备维护管理系统": false, "Tea shop": false,
	} {
		if got := SaysMaintenance([]byte("<html><title>" + title + "</title></html>")); got != want {
			t.Errorf("%q: got %v", title, got)
		}
	}
}

func TestIsMaintenancePath(t *testing.T) {
	for path, want := range map[string]bool{
		"/maintenance.html": true, "/system/maintenance/index.html": true, "/under-construction": true, "/503.html": true,
		"/car-maintenance.html": false, "/maintenance/prices.html": false, "/construction/": false, "/post/503": false,
	} {
		if got := IsMaintenancePath(path); got != want {
			t.Errorf("%q: got %v", path, got)
		}
	}
}
