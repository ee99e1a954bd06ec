package crawlbrake_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/crawlbrake/crawlbrake"
)

func Example() {
	site := http.FileServer(http.Dir("examples/blog/html"))

	limiter, err := crawlbrake.New(crawlbrake.Config{
		Budgets: crawlbrake.Budgets{Visitor: crawlbrake.Budget{Rate: "6r/m", Burst: new(2)}},
		Offline: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	defer limiter.Close()
	handler := limiter.Handler(site) // give this to http.ListenAndServe

	for _, path := range []string{"/", "/", "/", "/", "/robots.txt", "/sitemap.xml"} {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
		fmt.Println(path, w.Code)
	}
	// Output:
	// / 200
	// / 200
	// / 200
	// / 429
	// /robots.txt 200
	// /sitemap.xml 200
}

func ExampleWithObserver() {
	config := crawlbrake.Config{
		Routes:  []crawlbrake.Route{{Name: "login", Path: "/login", Methods: []string{"POST"}, Rate: "1r/m"}},
		DryRun:  true,
		Offline: true,
	}
	limiter, err := crawlbrake.New(config, crawlbrake.WithObserver(func(r *http.Request, d crawlbrake.Decision) {
		if d.Refused {
			fmt.Println(d.Budget, "would refuse", r.URL, "to", d.Client)
		}
	}))
	if err != nil {
		log.Fatal(err)
	}
	defer limiter.Close()

	handler := limiter.Handler(http.NotFoundHandler())
	for range 2 {
		handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/login", nil))
	}
	// Output: route:login would refuse /login to 192.0.2.1
}
