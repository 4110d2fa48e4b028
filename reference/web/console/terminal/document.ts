// xterm.js writes <style> elements and style attributes, which the content security policy forbids.
// Given this document, it sets the same rules through the CSS object model, which the policy allows.

function styleElement(): HTMLElement {
  const sheet = new CSSStyleSheet();
  const element = document.createElement("template");
  document.adoptedStyleSheets.push(sheet);
  element.remove = () => {
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((other) => other !== sheet);
  };
  return Object.defineProperty(element, "textContent", { set: (rules: string) => sheet.replaceSync(rules) });
}

function setAttribute(this: HTMLElement, name: string, value: string): void {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
}

const createElement = (tag: string) =>
  tag === "style" ? styleElement() : Object.assign(document.createElement(tag), { setAttribute });

export const documentWithoutInlineStyles = new Proxy(document, {
  get(target, name) {
    if (name === "createElement") return createElement;
    const member = Reflect.get(target, name);
    return typeof member === "function" ? member.bind(target) : member;
  },
});
