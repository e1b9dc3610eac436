// @ts-check
"use strict";

const refreshMilliseconds = 2000;

/**
 * Reports whether the reader has selected text in a part of the page, or has the focus there.
 * @param {Element} part
 * @returns {boolean}
 */
function isInUse(part) {
  const selection = getSelection();
  return part.contains(document.activeElement) || (selection !== null && !selection.isCollapsed && selection.containsNode(part, true));
}

/**
 * Brings the parts that are marked data-part up to date, for as long as the page is marked data-live.
 * @returns {Promise<void>}
 */
async function refresh() {
  try {
    // An address with a name and a password in it cannot be fetched.
    const response = document.hidden ? null : await fetch(location.origin + location.pathname + location.search);
    if (response !== null) {
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
      let isLive = fresh.body.hasAttribute("data-live");
      for (const part of document.querySelectorAll("[data-part]")) {
        const replacement = fresh.getElementById(part.id);
        if (replacement === null || replacement.isEqualNode(part)) {
          continue;
        }
        if (isInUse(part)) {
          isLive = true;
        } else {
          part.replaceWith(replacement);
        }
      }
      if (!isLive) {
        return;
      }
    }
  } catch {
    // The server may be starting again.
  }
  setTimeout(refresh, refreshMilliseconds);
}

/**
 * Has the browser forget its password, which it does when that is refused. A request with a name of its own brings up no dialog.
 * @param {Event} event
 * @returns {void}
 */
function signOut(event) {
  event.preventDefault();
  const request = new XMLHttpRequest();
  request.open("POST", location.origin + "/sign-out", true, "nobody", "none");
  request.onloadend = () => location.assign(location.origin + "/signed-out");
  request.send();
}

document.getElementById("sign-out")?.addEventListener("submit", signOut);
if (document.body.hasAttribute("data-live")) {
  setTimeout(refresh, refreshMilliseconds);
}
