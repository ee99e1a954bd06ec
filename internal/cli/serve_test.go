package cli_test

import "testing"

func TestServeValidates(t *testing.T) {
	const base = "listen: :8080\nupstream: http://127.0.0.1:3000\n"
	validate := func(text string, more ...string) outcome {
		return run(t, append([]string{"serve", "--validate", "--config", writeFile(t, "c.yaml", text)}, more...)...)
	}
	validate(base).expect(0, "valid")
	validate("listen: :8080").expect(2, "upstream: it is not set")
	validate("listen: :8080", "--upstream", "http://127.0.0.1:3000").expect(0)
	validate(base, "--upstream", "127.0.0.1:3000").expect(2, "is not a URL")
	validate(base+"tls: {cert: absent.pem, key: absent.pem}").expect(2, "line 3: tls: open ")
	validate(base+"ranges: absent").expect(2, "line 3: ranges: open ")
	validate(base+"access_log: absent/access.log").expect(2, "line 3: access_log: ")
}
