package endpoint

import "testing"

func TestIsPrivate(t *testing.T) {
	for path, want := range map[string]bool{
		"/wp-login.php": true, "/wp-admin/": true, "/api/v1/": true, "/xmlrpc.php": true, "/Account": true,
		"/": false, "/search": false, "/capital": false, "/restaurants": false, "/author/": false,
	} {
		if got := IsPrivate(path); got != want {
			t.Errorf("IsPrivate(%q) = %v", path, got)
		}
	}
}
