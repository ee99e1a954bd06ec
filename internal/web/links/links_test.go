package links

import (
	"slices"
	"strings"
	"testing"
)

func TestResourcesOnSite(t *testing.T) {
	for page, want := range map[string]string{
		`<script src="/a.js?v=1&amp;b"></script><script src=/a.js?v=1&b></script>`:                  "/a.js?v=1&b",
		`<LINK REL="Stylesheet" HREF=b.css>`:                                                        "/en/b.css",
		`<script src="https://example.com/a.js"></script><script src="//other.test/b.js"></script>`: "/a.js",
		`<base href="/app/"><script src="a.js"></script>`:                                           "/app/a.js",
		`<base href="https://other.test/"><script src="a.js"></script>`:                             "",
		`<!-- <script src=/a.js></script> --><script>var a</script><script src="data:,1"></script>`: "",
		`<link rel=icon href=/a.ico><img src=/a.png><a href=/a>`:                                    "",
	} {
		got := OnSite("/en/", Resources([]byte(page)), func(host string) bool { return host == "example.com" })
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", page, got, want)
		}
	}
}

func TestInSitemap(t *testing.T) {
	const text = "\ufeff<?xml version=\"1.0\" encoding=\"GBK\"?>\r\n<urlset xmlns:image=\"i\"><url><loc>\r\n /a?b&amp;c </loc>" +
		"<image:image><image:loc>/a.png</image:loc></image:image></url><url><loc><![CDATA[/b]]></loc></url><url><loc>/cut"
	if pages, sitemaps := InSitemap([]byte(text)); !slices.Equal(pages, []string{"/a?b&c", "/b"}) || sitemaps != nil {
		t.Errorf("got %q and %q", pages, sitemaps)
	}
}
