package message

import (
	"errors"
	"testing"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/errtext"
)

func speak(t *testing.T, l Language) {
	SetLanguage(l)
	t.Cleanup(func() { SetLanguage(English) })
}

func TestSentencesTakeArgumentsAsText(t *testing.T) {
	say := func(name string, count int64) string {
		return Plural("%[2]s has one line, 100%% of it at %[1]v.", "At %v, %s has %d lines.", Code(1200), name, count)
	}
	for got, want := range map[string]string{
		say("%d ${a}", 1):          "%d ${a} has one line, 100% of it at 1200.",
		say("a", 1001):             "At 1200, a has 1,001 lines.",
		errtext.New("5%d").Error(): "5%d",
		Join("One.", "", "Two."):   "One. Two.",
		Join("一。", "", "二。"):       "一。二。",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestValues(t *testing.T) {
	for got, want := range map[string]string{
		Number(-1234567):                             "-1,234,567",
		Duration(49*time.Hour + time.Minute):         "2 days 1 hour",
		Duration(time.Hour + time.Second):            "1 hour",
		Duration(time.Second):                        "1 second",
		Duration(1500 * time.Millisecond):            "1.5 seconds",
		List([]string{"a"}):                          "a",
		Alternatives([]string{"a", "b", "c"}):        "a, b or c",
		ShortList([]string{"a", "b", "c", "d"}):      "a, b, c and d",
		ShortList([]string{"a", "b", "c", "d", "e"}): "a, b, c and 2 more",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAMessageIsPutIntoTheLanguageOfTheMoment(t *testing.T) {
	label := New("error")
	for language, want := range map[Language]string{English: "error", Chinese: "错误"} {
		speak(t, language)
		if got := label(); got != want {
			t.Errorf("in %s: got %q, want %q", language, got, want)
		}
	}
}

func TestAnErrorFollowsTheLanguageAndKeepsItsCause(t *testing.T) {
	cause := errtext.New("not a regular file")
	err := errtext.Errorf("cannot read %s: %w", "a%d", cause)
	for _, step := range []struct {
		language Language
		want     string
	}{{Chinese, "无法读取 a%d：不是普通文件"}, {English, "cannot read a%d: not a regular file"}} {
		speak(t, step.language)
		if err.Error() != step.want || !errors.Is(err, cause) {
			t.Errorf("in %s: got %q, want %q with its cause", step.language, err, step.want)
		}
	}
}

func TestLanguageOf(t *testing.T) {
	for name, want := range map[string]Language{
		"zh": Chinese, "ZH": Chinese, "zh-CN": Chinese, "zh-Hans-SG": Chinese, "zh_CN.UTF-8": Chinese, "zh.utf8": Chinese,
		"en": English, "en_GB.UTF-8": English, "zhx": English, "C": English, "de-DE": English, "": English,
	} {
		if got := LanguageOf(name); got != want {
			t.Errorf("%q: got %s, want %s", name, got, want)
		}
	}
}

func TestChineseSpacesOnlyLatinText(t *testing.T) {
	speak(t, Chinese)
	const refused = "%s is refused with %s."
	for got, want := range map[string]string{
		Sprintf(refused, "/robots.txt", "503"):    "/robots.txt 被拒绝，响应是 503。",
		Sprintf(refused, "/文 章", "循环跳转（302）"):     "/文 章被拒绝，响应是循环跳转（302）。",
		Duration(49 * time.Hour):                  "2 天 1 小时",
		List([]string{"a", "连接关闭", "1 个文件"}):      "a、连接关闭和 1 个文件",
		Plural("%d request", "%d requests", 1):    "1 个请求",
		Plural("%d request", "%d requests", 1200): "1,200 个请求",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
