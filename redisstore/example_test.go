package redisstore_test

import (
	"log"
	"net/http"

	"github.com/crawlbrake/crawlbrake"
	"github.com/crawlbrake/crawlbrake/redisstore"
)

func Example() {
	store, err := redisstore.New("redis://127.0.0.1:6379", nil)
	if err != nil {
		log.Fatal(err)
	}
	limiter, err := crawlbrake.New(crawlbrake.Config{}, crawlbrake.WithStore(store))
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(http.ListenAndServe(":8080", limiter.Handler(http.FileServer(http.Dir("public")))))
}
