package responses

import (
	"encoding/json/jsontext"
	"regexp"
	"strings"

	"github.com/vocerod/vocerod/messages"
)

// Images are for the provider to fetch or decode.
var imageURL = regexp.MustCompile(`^(https?://.|data:image/[a-z0-9.+-]+;base64,.)`)

// readContent reads a string, or parts of text and images.
func readContent(value jsontext.Value, param string) (text string, images []messages.Image, err error) {
	if text, ok := stringOf(value); ok {
		return text, nil, nil
	}
	if !given(value) {
		return "", nil, missing(param)
	}
	var parts []struct {
		Type     string `json:"type"`
		Text     string `json:"text"`
		Refusal  string `json:"refusal"`
		ImageURL string `json:"image_url"`
		Detail   string `json:"detail"`
	}
	if err := decode(value, param, &parts, lenient); err != nil {
		return "", nil, err
	}
	var texts []string
	for i, part := range parts {
		switch part.Type {
		case "input_text", "output_text", "text", "refusal":
			texts = append(texts, part.Text+part.Refusal)
		case "input_image":
			if !imageURL.MatchString(part.ImageURL) {
				return "", nil, invalid(at(param, i)+".image_url", "must be an http or https URL, or a base64 data URL of an image")
			}
			images = append(images, messages.Image{URL: part.ImageURL, Detail: part.Detail})
		default:
			return "", nil, unsupported(at(param, i)+".type", "content is text or images")
		}
	}
	return strings.Join(texts, "\n"), images, nil
}
