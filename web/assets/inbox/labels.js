/** @import { Actor } from "./types.js" */

const english = {
  lang: "en",
  title: "Notifications",
  bell: (/** @type {number} */ count) => (count ? `Notifications, ${count} new` : "Notifications"),
  filterBy: "Filter",
  filters: { all: "All", unread: "Unread", replies: "Replies", mentions: "Mentions", likes: "Likes", follows: "Follows", news: "News" },
  types: {
    reply: "Replies to my comments",
    mention: "Mentions of me",
    comment: "Comments on posts I watch",
    like: "Likes",
    follow: "New followers",
    post: "Posts by people I follow",
    announcement: "Announcements",
  },
  unread: "Unread",
  markAll: "Mark all read",
  markRead: "Mark read",
  dismiss: "Dismiss",
  actions: "Actions",
  muteUser: (/** @type {string} */ name) => `Mute ${name}`,
  userMuted: (/** @type {string} */ name) => `${name} is muted`,
  mutePost: "Mute this post",
  postMuted: "This post is muted",
  unmute: "Unmute",
  undo: "Undo",
  settings: "Settings",
  notifyMe: "Notify me of",
  mutedPeople: "Muted people",
  nobodyMuted: "You have muted nobody.",
  close: "Close",
  loading: "Loading…",
  more: "Show more",
  empty: "Nothing here yet",
  caughtUp: "You're all caught up",
  offline: "Reconnecting…",
  loadFailed: "Couldn't load notifications.",
  retry: "Try again",
  failed: (/** @type {string} */ reason) => `That didn't work: ${reason}`,
  justNow: "just now",
  unknownUser: (/** @type {string} */ id) => `User ${id}`,
};

/** @typedef {typeof english} Labels */

/** @type {Labels} */
const chinese = {
  lang: "zh-CN",
  title: "通知",
  bell: (count) => (count ? `通知，${count} 条新消息` : "通知"),
  filterBy: "筛选",
  filters: { all: "全部", unread: "未读", replies: "回复", mentions: "@我", likes: "赞", follows: "关注", news: "动态" },
  types: {
    reply: "回复我的评论",
    mention: "提到我",
    comment: "我订阅的帖子有新评论",
    like: "收到的赞",
    follow: "新增关注",
    post: "我关注的人发帖",
    announcement: "公告",
  },
  unread: "未读",
  markAll: "全部已读",
  markRead: "标为已读",
  dismiss: "删除",
  actions: "更多操作",
  muteUser: (name) => `屏蔽 ${name}`,
  userMuted: (name) => `已屏蔽 ${name}`,
  mutePost: "不再提醒此帖",
  postMuted: "此帖将不再提醒",
  unmute: "取消屏蔽",
  undo: "撤销",
  settings: "设置",
  notifyMe: "接收以下通知",
  mutedPeople: "已屏蔽的用户",
  nobodyMuted: "你没有屏蔽任何人。",
  close: "关闭",
  loading: "加载中…",
  more: "加载更多",
  empty: "暂无通知",
  caughtUp: "没有未读通知",
  offline: "正在重新连接…",
  loadFailed: "通知加载失败。",
  retry: "重试",
  failed: (reason) => `操作失败：${reason}`,
  justNow: "刚刚",
  unknownUser: (id) => `用户 ${id}`,
};

/** @param {string} tag A language tag, such as `zh-Hans` or `en-GB`. */
export function labelsFor(tag) {
  return /^zh/i.test(tag) ? chinese : english;
}

/**
 * @param {Actor} actor
 * @param {Labels} labels
 */
export function nameOf(actor, labels) {
  return actor.displayName || actor.username || labels.unknownUser(actor.id);
}

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNIT_SECONDS = [["year", 31_536_000], ["month", 2_592_000], ["day", 86_400], ["hour", 3600], ["minute", 60]];

/**
 * @param {string} time RFC 3339.
 * @param {Labels} labels
 */
export function timeAgo(time, labels) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const largest = UNIT_SECONDS.find(([, length]) => seconds >= length);
  if (!largest) return labels.justNow;
  const [unit, length] = largest;
  return new Intl.RelativeTimeFormat(labels.lang).format(-Math.floor(seconds / length), unit);
}
