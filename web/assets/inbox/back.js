/**
 * Lets the browser's Back button close the panel. On a phone the panel looks like a page of its own,
 * so it gets a history entry, and Back closes it without leaving the page under it.
 */
export class BackButton {
  #hasEntry = false;

  /**
   * @param {() => void} close Called on any move through the history.
   * @param {AbortSignal} signal
   */
  constructor(close, signal) {
    const onMove = () => {
      this.#hasEntry = false;
      close();
    };
    addEventListener("popstate", onMove, { signal });
  }

  /** Adds the entry. It copies the present one, so that the page's own router sees no change. */
  capture() {
    history.pushState(history.state, "");
    this.#hasEntry = true;
  }

  /** Takes the entry away, if there is one. */
  release() {
    if (this.giveUp()) history.back();
  }

  /**
   * Leaves the entry to a navigation, which going back would cancel.
   * @returns {boolean} Whether there was one.
   */
  giveUp() {
    const hadEntry = this.#hasEntry;
    this.#hasEntry = false;
    return hadEntry;
  }
}
