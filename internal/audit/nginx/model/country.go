package model

import (
	"regexp"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
)

// A countryField is one way to write the client's country.
type countryField int

const (
	countryCode countryField = iota
	countryCode3
	countryName
	continentCode
)

// countries has those that search crawlers come from, by countryField.
var countries = map[string][continentCode + 1]string{
	"CN": {"CN", "CHN", "China", "AS"},
	"CZ": {"CZ", "CZE", "Czechia", "EU"},
	"FR": {"FR", "FRA", "France", "EU"},
	"GB": {"GB", "GBR", "United Kingdom", "EU"},
	"JP": {"JP", "JPN", "Japan", "AS"},
	"KR": {"KR", "KOR", "South Korea", "AS"},
	"RU": {"RU", "RUS", "Russia", "EU"},
	"SG": {"SG", "SGP", "Singapore", "AS"},
	"US": {"US", "USA", "United States", "NA"},
	"VN": {"VN", "VNM", "Vietnam", "AS"},
}

// countryNames match the end of a variable's name, or of a path in a GeoIP2 database with "_" between its words.
var countryNames = [...]*regexp.Regexp{
	countryCode:   regexp.MustCompile(`country(?:_?code|_iso|_iso_code|_short)?$`),
	countryCode3:  regexp.MustCompile(`country_code3$`),
	countryName:   regexp.MustCompile(`country_(?:name|names_en|long)$`),
	continentCode: regexp.MustCompile(`continent(?:_code)?$`),
}

func countryFieldOf(name string) (field countryField, ok bool) {
	for field, pattern := range countryNames {
		if pattern.MatchString(name) {
			return countryField(field), true
		}
	}
	return 0, false
}

// geoIP returns the variable that a GeoIP module fills from the named field of its database.
func geoIP(name string) *builtin {
	field, isCountry := countryFieldOf(name)
	get := func(e *evaluator, v *variable, at *conf.Directive) value {
		if !isCountry || e.request.Country == "" {
			return value{doubt: e.session.problem(at, geoIPLookup, v.written)}
		}
		return value{text: e.country(field)}
	}
	return &builtin{get: get, isCountry: isCountry}
}

func isGeoIPVariable(name string) bool {
	module, _, _ := strings.Cut(name, "_")
	return module == "geoip" || module == "geoip2" || module == "ip2location"
}

// geoIP2Block defines the variables of lines such as "$code default=US country iso_code".
func (c *compiler) geoIP2Block(d *conf.Directive) {
	for line := range conf.Expand(d.Block) {
		if name, isVariable := strings.CutPrefix(line.Text, "$"); isVariable {
			c.variable(name).builtin = geoIP(strings.Join(arguments(line, 0), "_"))
		}
	}
}

func (q *inquiry) country(field countryField) string {
	q.session.learn(countryTest{})
	if known, ok := countries[q.request.Country]; ok {
		return known[field]
	}
	return q.request.Country
}

type countryTest struct{}

func (countryTest) sameFor(_ *Session, a, b sim.Client) bool { return a.Country == b.Country }
