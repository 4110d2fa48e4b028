// xterm.js writes <style> elements and style attributes, which the content security policy forbids.
// The elements made here set the same rules through the CSS object model, which the policy allows.
// Its option documentOverride cannot do this: in 6.0 the rows and the scrollbar use the global document.

const create = document.createElement.bind(document);

function styleElement(): HTMLElement {
  const sheet = new CSSStyleSheet();
  const element = create("template");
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

document.createElement = (tag: string) =>
  tag === "style" ? styleElement() : Object.assign(create(tag), { setAttribute });
