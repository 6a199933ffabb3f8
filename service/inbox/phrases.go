package inbox

import (
	"cmp"
	"embed"
	"strings"

	"github.com/nicksnyder/go-i18n/v2/i18n"
	"golang.org/x/text/language"

	"tidings/internal/slicesx"
	"tidings/model"
	"tidings/service/forum"
)

//go:embed locales
var locales embed.FS

// phrases writes the sentence of a notification, in plain text.
type phrases struct {
	// localizers are by base language, so any kind of Chinese gets the Simplified text.
	localizers map[string]*i18n.Localizer
}

func newPhrases() *phrases {
	p := &phrases{localizers: map[string]*i18n.Localizer{}}
	bundle := i18n.NewBundle(language.English)
	for _, name := range []string{"en", "zh"} {
		if _, err := bundle.LoadMessageFileFS(locales, "locales/"+name+".json"); err != nil {
			panic(err) // The files are embedded, so any test would find this.
		}
		p.localizers[name] = i18n.NewLocalizer(bundle, name)
	}
	return p
}

// localizer picks the first language that we speak. Each wish is a locale or an Accept-Language list.
func (p *phrases) localizer(wishes []string) *i18n.Localizer {
	for _, wish := range wishes {
		tags, _, _ := language.ParseAcceptLanguage(strings.ReplaceAll(wish, "_", "-")) // A malformed wish names none.
		for _, tag := range tags {
			base, _ := tag.Base()
			if localizer := p.localizers[base.String()]; localizer != nil {
				return localizer
			}
		}
	}
	return p.localizers["en"]
}

func (p *phrases) sentence(n *Notification, wishes ...string) string {
	localizer := p.localizer(wishes)
	say := func(id string, data map[string]any, count any) string {
		return localizer.MustLocalize(&i18n.LocalizeConfig{MessageID: id, TemplateData: data, PluralCount: count})
	}
	if n.unavailable || len(n.Actors) == 0 {
		return say("gone", nil, nil)
	}
	names := slicesx.Map(n.Actors, func(a forum.Actor) string {
		if name := cmp.Or(a.DisplayName, a.Username); name != "" {
			return string(name)
		}
		return say("stranger", map[string]any{"ID": a.ID}, nil)
	})

	actors := names[0]
	if len(names) > 1 {
		others := n.ActorCount - 2
		data := map[string]any{"First": names[0], "Second": names[1], "Others": others, "All": n.ActorCount}
		if actors = say("pair", data, nil); others > 0 {
			actors = say("crowd", data, others)
		}
	}
	id := n.Type.String()
	if n.Type == model.TypeLike && *n.EntityType == model.EntityComment {
		id = "commentLike"
	}
	return say(id, map[string]any{"Actors": actors, "Title": n.PostTitle}, nil)
}
