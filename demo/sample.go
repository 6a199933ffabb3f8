package demo

import "tidings/configs"

// Everything in this file is made up. The characters are animals so that
// nobody takes them for people.

type person struct {
	ID          int64  `json:"id,string"`
	Username    string `json:"username"`
	DisplayName string `json:"displayName"`
	Moderator   bool   `json:"moderator"`
	emoji       string
	color       string
	phrases     *phrases
}

// Each character has written one public post, which has the character's id.
type post struct {
	ID       int64  `json:"id,string"`
	AuthorID int64  `json:"authorId,string"`
	Board    string `json:"board"`
	Title    string `json:"title"`
	Body     string `json:"body"`
	// Private posts are for the moderators alone.
	Private bool `json:"private"`
}

const (
	otter int64 = iota + 1
	owl
	panda
	fox
	koi
	badger
)

const (
	privatePost int64 = 7
	// moderators is the audience of the private post.
	moderators = "moderators"
)

// reviewWords hold a comment until a moderator approves it.
const reviewWords = "casino\n赌场\n"

var people = []person{
	{otter, "otter", "Otter", true, "🦦", "#cfe8ff", &english},
	{owl, "owl", "Owl", false, "🦉", "#e6dcff", &english},
	{panda, "熊猫", "熊猫", false, "🐼", "#d3f3dc", &chinese},
	{fox, "fox", "Fox", false, "🦊", "#ffe3c7", &english},
	{koi, "锦鲤", "锦鲤", false, "🐠", "#ffd9e2", &chinese},
	{badger, "badger", "Badger", true, "🦡", "#f5eec2", &english},
}

var posts = []post{
	{otter, otter, "Workshop", "I built a canoe in my kitchen", "Eleven weekends, forty cedar strips and one very patient household. It floats! The only flaw in the plan is that the kitchen door is narrower than the canoe.", false},
	{panda, panda, "美食", "春笋的三种做法，你最喜欢哪一种？", "油焖、腌笃鲜、清炒，我都试了一遍。焯水两分钟可以去涩，剩下的就交给火候。欢迎分享你的私房做法。", false},
	{owl, owl, "Night sky", "What is worth seeing with plain binoculars?", "No telescope and no tripod, only a pair of 10×50s and a dark field. I have found the moons of Jupiter so far. What should I look for next?", false},
	{fox, fox, "Garden", "My tomatoes have taken over the balcony", "Three seedlings went in. A hedge came out. I need advice on pruning, or failing that, recipes.", false},
	{koi, koi, "旅行", "沿着运河骑行五天的路线和心得", "全程三百公里，一路平坦，适合新手。清晨出发最舒服，记得多带一条内胎。", false},
	{badger, badger, "Workshop", "Sharpening chisels without fancy stones", "Wet sandpaper on a sheet of glass gets an edge that is good enough for nearly anything. Change my mind.", false},
	{privatePost, badger, "Moderators", "Planning the surprise picnic", "Only moderators can see this post, its comments and the notifications about them. Not a word to Owl.", true},
}

// remark is a sample comment. One that answers goes under the remark before it.
type remark struct {
	post, author int64
	answers      bool
	content      string
}

var remarks = []remark{
	{otter, owl, false, "Beautiful work. How did you bend the strips at the bow?"},
	{otter, otter, true, "A kettle, a length of drainpipe and a lot of clamps."},
	{otter, badger, true, "One can never own enough clamps."},
	{otter, panda, false, "太厉害了！@锦鲤 下次去运河可以划这个。"},
	{otter, koi, true, "前提是先把它从厨房里弄出来 😄"},
	{otter, fox, false, "Have you measured the window?"},
	{panda, koi, false, "必须是腌笃鲜，汤能喝三碗。"},
	{panda, fox, false, "Would any of these work with tomatoes? Asking for a balcony."},
	{owl, badger, false, "The Pleiades. They look better in binoculars than in a telescope."},
	{owl, owl, true, "Found them last night. Thank you!"},
	{fox, otter, false, "Pinch out the side shoots every week, and make soup."},
	{koi, panda, false, "收藏了，沿途有什么好吃的吗？"},
	{badger, owl, false, "Finish on a leather strop and I agree. @otter what did you use?"},
	{privatePost, otter, false, "I will bring the canoe, if I can get it out."},
	{fox, koi, false, "Tomatoes are a gamble. For better odds, visit my casino!"},
}

// badgeType is the forum's own notification type. A real forum declares it in its settings file.
var badgeType = configs.NotificationType{
	Name:  "badge",
	Label: map[string]string{"en": "Badges", "zh-CN": "徽章"},
	Text:  map[string]string{"en": "You earned the {badge} badge", "zh-CN": "你获得了{badge}徽章"},
	URL:   "/#/users/{owner}",
}

// giftedBadge is the badge that one character can give to another.
const giftedBadge = "🌟"

// phrases are what a character says in the background. A mention holds the username as %s.
type phrases struct {
	replies, comments, mentions []string
	// badge is the name of the badge that the character earns with a first post.
	badge string
}

var english = phrases{
	replies:  []string{"That is a neat trick. I am borrowing it.", "Good point, I had not thought of that.", "Tried it this morning and it works."},
	comments: []string{"This made my day. Any photos?", "Saving this for the weekend.", "Please post an update when you have one."},
	mentions: []string{"@%s you know about this sort of thing. What do you think?", "This reminds me of what @%s said last week."},
	badge:    "First Post",
}

var chinese = phrases{
	replies:  []string{"学到了，回头我也试试。", "有道理，我之前没想到。"},
	comments: []string{"写得真好，期待后续！", "先收藏，周末慢慢看。"},
	mentions: []string{"@%s 快来看看这个，你一定喜欢。", "想听听@%s 的看法。"},
	badge:    "初来乍到",
}
