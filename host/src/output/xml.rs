//! Writes XML through quick-xml, such that any text stays text.

use anyhow::Result;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesEnd, BytesStart, BytesText, Event};

use crate::sys::text::visible;

/// An attribute's name and its value, which is not yet escaped.
pub type Attribute = (&'static str, String);

/// A document that is being written. The caller decides where its lines break.
pub struct XmlWriter(Writer<Vec<u8>>);

impl XmlWriter {
    /// Starts a document with its declaration. `standalone` is `yes` or `no`, if it is given.
    pub fn new(standalone: Option<&str>) -> Result<Self> {
        let mut writer = Writer::new(Vec::new());
        writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), standalone)))?;
        Ok(Self(writer))
    }

    /// `definition` is markup, and is written as it is.
    pub fn doctype(&mut self, definition: &str) -> Result<&mut Self> {
        self.write(Event::DocType(BytesText::from_escaped(definition)))
    }

    /// Starts a line that is indented by `depth` levels.
    pub fn new_line(&mut self, depth: usize) -> Result<&mut Self> {
        self.text(&format!("\n{}", "  ".repeat(depth)))
    }

    pub fn open(&mut self, name: &str, attributes: &[Attribute]) -> Result<&mut Self> {
        self.write(Event::Start(tag(name, attributes)))
    }

    pub fn close(&mut self, name: &str) -> Result<&mut Self> {
        self.write(Event::End(BytesEnd::new(name)))
    }

    pub fn empty(&mut self, name: &str, attributes: &[Attribute]) -> Result<&mut Self> {
        self.write(Event::Empty(tag(name, attributes)))
    }

    pub fn text(&mut self, text: &str) -> Result<&mut Self> {
        self.write(Event::Text(BytesText::new(&without_forbidden(text))))
    }

    /// Ends the last line, and gives the document.
    pub fn finish(mut self) -> Result<String> {
        self.new_line(0)?;
        Ok(String::from_utf8(self.0.into_inner())?)
    }

    fn write(&mut self, event: Event) -> Result<&mut Self> {
        self.0.write_event(event)?;
        Ok(self)
    }
}

fn tag<'a>(name: &'a str, attributes: &[Attribute]) -> BytesStart<'a> {
    let mut tag = BytesStart::new(name);
    for (key, value) in attributes {
        tag.push_attribute((*key, without_forbidden(value).as_str()));
    }
    tag
}

/// XML 1.0 allows neither most control characters nor U+FFFE and U+FFFF, even as references, and
/// quick-xml lets them through. They become backslash escapes of their UTF-8 bytes.
fn without_forbidden(text: &str) -> String {
    let lines: Vec<_> = text.split('\n').map(visible).collect();
    lines.join("\n").replace('\u{fffe}', r"\xef\xbf\xbe").replace('\u{ffff}', r"\xef\xbf\xbf")
}

#[test]
fn markup_and_forbidden_characters_stay_text() -> Result<()> {
    let text = "<'&\"]]>\0\u{1b}\u{ffff}é";
    let escaped = r"&lt;&apos;&amp;&quot;]]&gt;\x00\x1b\xef\xbf\xbfé";
    let mut xml = XmlWriter::new(None)?;
    xml.open("a", &[("b", text.into())])?.text(text)?.close("a")?;
    assert_eq!(
        xml.finish()?,
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?><a b=\"{escaped}\">{escaped}</a>\n")
    );
    Ok(())
}
