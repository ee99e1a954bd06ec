package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/budget"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A limit may stand above the line that defines its zone. So a zone is made when it is first named, and filled in when it is
// defined. checkZones runs after the whole config is read, and finds the zones that were never defined.

const minZoneBytes = 32 << 10

// zone returns the zone of a name. Its At is nil until a line defines it.
func (c *compiler) zone(name string, kind sim.LimitKind) *Zone {
	id := DirectiveOf(kind) + " " + name
	if c.zones[id] == nil {
		c.zones[id] = &Zone{Name: name, Kind: kind}
	}
	return c.zones[id]
}

// defineZone compiles limit_req_zone or limit_conn_zone. Of two definitions of one name, the first is kept.
func (c *compiler) defineZone(d *conf.Directive, kind sim.LimitKind) {
	defined := Zone{At: d, Kind: kind, inputs: new(keyInputs)}
	hasRate := false
	for _, arg := range d.Args {
		if value, ok := strings.CutPrefix(arg.Text, "zone="); ok {
			defined.Name = value
			defined.Size = ""
			if i := strings.LastIndexByte(value, ':'); i >= 0 {
				defined.Name = value[:i]
				defined.Size = value[i+1:]
			}
		} else if value, ok := strings.CutPrefix(arg.Text, "rate="); ok && kind == sim.Requests {
			var err error
			defined.Rate, err = budget.ParseRate(value)
			switch {
			case err == nil, templatedNumber(d, value):
			case strings.HasPrefix(value, "$"):
				c.tengineOnly(d, sayInvalidLineRate(strconv.Quote(value)))
			default:
				c.refuseText(d, value, sayInvalidLineRate(strconv.Quote(value)))
			}
			hasRate = true
		} else if arg.Text != "sync" {
			defined.Key = arg
		}
	}
	keys := zoneKeys(d)
	defined.severalKeys = hasTengineKeys(d, keys)
	if defined.severalKeys && !slices.ContainsFunc(keys, conf.HasPlaceholder) {
		defined.Key = conf.Word{Text: strings.Join(keys, ""), Start: d.Args[0].Start, End: defined.Key.End}
		c.tengineOnly(d, sayInvalidLineKeys(d.Name(), len(keys)))
	}
	defined.key = c.complexValue(strings.Join(keys, ""))
	otherKind := 1 - kind
	zone, twin := c.zone(defined.Name, kind), c.zones[DirectiveOf(otherKind)+" "+defined.Name]
	switch {
	case slices.ContainsFunc(keys, conf.HasPlaceholder): // it may stand for any of the arguments
	case defined.Name == "":
		c.refuse(d, message.Sprintf("%s needs zone=NAME:SIZE.", d.Name()))
	case len(keys) != 1 && !defined.severalKeys:
		c.refuse(d, sayInvalidLineKeys(d.Name(), len(keys)))
	case defined.Key.Start != d.Args[0].Start:
		c.refuse(d, message.Sprintf("%s takes its key as the first argument.", d.Name()))
	case kind == sim.Requests && !hasRate:
		c.refuse(d, message.Sprintf("limit_req_zone needs a rate, such as rate=10r/s."))
	case !templated(defined.Size) && !templated(defined.Name) && parseSize(defined.Size) < minZoneBytes:
		c.refuse(d, message.Sprintf(`Zone "%[1]s" needs a size of 32k or more, as in zone=%[1]s:10m.`, defined.Name))
	case zone.At != nil && c.bothPresent(d, zone.At):
		c.refuse(d, message.Sprintf(`Zone "%s" is already defined at %s.`, zone.Name, zone.At.Place()))
	case twin != nil && twin.At != nil && c.bothPresent(d, twin.At):
		c.refuse(d, sayInvalidLineNameTaken(zone.Name, twin.At.Name(), twin.At.Place()))
	}
	if zone.At == nil {
		*zone = defined
		c.Zones = append(c.Zones, zone)
	}
}

// zoneKeys returns the arguments of a zone's line that are no parameters.
func zoneKeys(d *conf.Directive) []string {
	return slices.DeleteFunc(arguments(d, 0), func(arg string) bool {
		return strings.HasPrefix(arg, "zone=") || strings.HasPrefix(arg, "rate=") && d.Name() == "limit_req_zone" || arg == "sync"
	})
}

// parseSize returns 0 for text that is no size.
func parseSize(text string) int {
	text, scale := strings.ToLower(text), 1
	if number, ok := strings.CutSuffix(text, "k"); ok {
		text = number
		scale = 1 << 10
	} else if number, ok := strings.CutSuffix(text, "m"); ok {
		text = number
		scale = 1 << 20
	}
	n, _ := strconv.ParseUint(text, 10, 31)
	return int(n) * scale
}

// noteSharedMemory records the zone of a cache, since all zones share one set of names.
func (c *compiler) noteSharedMemory(d *conf.Directive, prefix string) {
	for _, arg := range d.Args {
		if value, ok := strings.CutPrefix(arg.Text, prefix); ok {
			name, _, _ := strings.Cut(value, ":")
			c.cacheZones[name] = d
		}
	}
}

// checkZones finds the zones whose name a cache has, and the limits whose zone
// is surely defined nowhere.
func (c *compiler) checkZones() {
	for _, zone := range c.Zones {
		if other := c.cacheZones[zone.Name]; other != nil && !templated(zone.Name) && c.bothPresent(zone.At, other) {
			c.refuse(zone.At, sayInvalidLineNameTaken(zone.Name, other.Name(), other.Place()))
		}
	}
	hasOpenName := func(z *Zone) bool { return templated(z.Name) || !isLiteral(cmp.Or(z.Name, z.At.String())) }
	mayBeElsewhere := c.IsFragment() || c.hidden || slices.ContainsFunc(c.Zones, hasOpenName)
	if !mayBeElsewhere {
		c.resolvePlaceholders()
	}
	for _, limit := range c.limits {
		if zone := limit.Zone; zone.At == nil && !mayBeElsewhere && !templated(zone.Name) && !limit.Templated {
			c.refuse(limit.At, message.Sprintf(`No %s defines the zone "%s".`, DirectiveOf(zone.Kind)+"_zone", zone.Name))
		}
	}
}

// resolvePlaceholders gives a limit whose zone a template names the one zone of its kind that no other limit names.
func (c *compiler) resolvePlaceholders() {
	isNamed := map[*Zone]bool{}
	for _, limit := range c.limits {
		isNamed[limit.Zone] = true
	}
	for _, limit := range c.limits {
		if limit.Zone.At != nil || !conf.HasPlaceholder(limit.Zone.Name) {
			continue
		}
		spare := slices.DeleteFunc(slices.Clone(c.Zones), func(zone *Zone) bool { return zone.Kind != limit.Zone.Kind || isNamed[zone] })
		if len(spare) == 1 {
			limit.Zone = spare[0]
		}
	}
}

func sayInvalidLineRate(value string) string {
	return message.Sprintf("%s is not a rate. Write a whole number above 0, followed by r/s or r/m.", value)
}

func sayInvalidLineKeys(directive string, count int) string {
	return message.Sprintf("%s takes exactly one key, but this line has %d.", directive, count)
}

func sayInvalidLineNameTaken(zone, directive, place string) string {
	return message.Sprintf(`The zone name "%s" is also used by the %s at %s.`, zone, directive, place)
}
