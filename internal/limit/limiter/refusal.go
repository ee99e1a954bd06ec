package limiter

import (
	"cmp"
	"io"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"github.com/crawlbrake/crawlbrake/internal/limit/engine"
	"github.com/crawlbrake/crawlbrake/internal/web/httpsigns"
)

const (
	defaultRefusal = "Please try again in a little while.\n"
	maxRefusalBody = 64 << 10
)

type refusalPage struct {
	body                []byte
	contentType, length string
}

func pageOf(r engine.Refusal, problems *engine.Problems) refusalPage {
	key := "refusal.body"
	body := []byte(cmp.Or(r.Body, defaultRefusal))
	contentType := ""
	if r.BodyFile != "" {
		key = "refusal.body_file"
		contentType = mime.TypeByExtension(filepath.Ext(r.BodyFile))
		problems.Require(key, r.Body == "", "set body or body_file, not both")
		file, err := os.Open(r.BodyFile)
		if err == nil {
			defer file.Close()
			body, err = io.ReadAll(io.LimitReader(file, maxRefusalBody+1))
		}
		problems.Check(key, err)
	}
	problems.Require(key, len(body) <= maxRefusalBody, "it is over 64 KiB, and a refusal must be cheap to send")
	return refusalPage{body, cmp.Or(contentType, http.DetectContentType(body)), strconv.Itoa(len(body))}
}

func (p refusalPage) send(w http.ResponseWriter, d engine.Decision) {
	header := w.Header()
	if len(header) > 0 { // an outer middleware has been at work
		for _, name := range httpsigns.CacheHeaders {
			header.Del(name)
		}
	}
	if d.IsBlock() {
		sendBlock(w, d)
		return
	}
	wait := strconv.Itoa(d.RetryAfter)
	// The headers share one slice, to save allocations.
	values := []string{wait, "no-store", p.contentType, p.length, `"` + d.Budget.Name + `";a=0;w=` + wait, d.Budget.Policy}
	header["Retry-After"] = values[0:1:1]
	header["Cache-Control"] = values[1:2:2]
	header["Content-Type"] = values[2:3:3]
	header["Content-Length"] = values[3:4:4]
	header["Ratelimit"] = values[4:5:5]
	if d.Budget.Policy != "" {
		header["Ratelimit-Policy"] = values[5:6:6]
	}
	w.WriteHeader(d.Status)
	_, _ = w.Write(p.body) // a client that has left needs no telling
}

// sendBlock gives no time to come back, and does not use the refusal page, which asks the client to do so.
func sendBlock(w http.ResponseWriter, d engine.Decision) {
	text := "This crawler is not allowed on this site."
	if d.Budget == engine.Disallow {
		text = "This site's robots.txt disallows this URL for this crawler."
	}
	w.Header().Set("Cache-Control", "no-store")
	http.Error(w, text, d.Status)
}
