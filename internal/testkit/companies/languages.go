package companies

// A name is what a site calls one of its pages, in a link and in the page's path.
type name struct{ text, path string }

// A language has the words of the sites that are written in it.
type language struct {
	code                  string
	email, phone, address string // labels
	writeToUs             string // the text of a link that shows no address
	// These introduce details that are not the company's own.
	madeBy, ourPartner, officer string
	forSale                     string

	contact, legal, about, offices, partners, privacy, products, news name

	filler, street, town, dialCode string
}

func languages() []language {
	return []language{{
		code: "en", email: "Email", phone: "Phone", address: "Address", writeToUs: "Write to us",
		madeBy: "Site by", ourPartner: "Our partner", officer: "Data protection officer", forSale: "This domain is for sale",
		contact: name{"Get in touch", "get-in-touch"}, legal: name{"Legal notice", "legal"}, about: name{"Who we are", "who-we-are"},
		offices: name{"Find us", "find-us"}, partners: name{"Partners", "partners"}, privacy: name{"Privacy", "privacy"},
		products: name{"Products", "products"}, news: name{"News", "news"},
		filler: "We have made valves, pumps and fittings for workshops of every size since our first year, and we still test each by hand.",
		street: "%d Mill Lane", town: "Leeds", dialCode: "+44 113",
	}, {
		code: "de", email: "E-Mail", phone: "Telefon", address: "Anschrift", writeToUs: "Schreiben Sie uns",
		madeBy: "Gestaltung", ourPartner: "Unser Partner", officer: "Datenschutzbeauftragter", forSale: "Diese Domain steht zum Verkauf",
		contact: name{"Kontakt", "kontakt"}, legal: name{"Impressum", "impressum"}, about: name{"Über uns", "ueber-uns"},
		offices: name{"Anfahrt", "anfahrt"}, partners: name{"Händler", "haendler"}, privacy: name{"Datenschutz", "datenschutz"},
		products: name{"Sortiment", "sortiment"}, news: name{"Aktuelles", "aktuelles"},
		filler: "Seit unserer Gründung fertigen wir Ventile, Pumpen und Armaturen für Werkstätten jeder Größe und prüfen jedes Stück.",
		street: "Mühlenstraße %d", town: "01067 Dresden", dialCode: "+49 351",
	}, {
		code: "fr", email: "Courriel", phone: "Téléphone", address: "Adresse", writeToUs: "Écrivez-nous",
		madeBy: "Réalisation", ourPartner: "Notre partenaire", officer: "Délégué aux données", forSale: "Ce domaine est à vendre",
		contact: name{"Nous joindre", "nous-joindre"}, legal: name{"Mentions légales", "mentions"}, about: name{"La maison", "la-maison"},
		offices: name{"Plan d'accès", "acces"}, partners: name{"Revendeurs", "revendeurs"}, privacy: name{"Vie privée", "vie-privee"},
		products: name{"Catalogue", "catalogue"}, news: name{"Actualités", "actualites"},
		filler: "Depuis nos débuts, nous fabriquons des vannes, des pompes et des raccords pour les ateliers, et les essayons à la main.",
		street: "%d rue du Moulin", town: "69002 Lyon", dialCode: "+33 4",
	}, {
		code: "ru", email: "Эл. почта", phone: "Телефон", address: "Адрес", writeToUs: "Напишите нам",
		madeBy: "Разработка сайта", ourPartner: "Наш партнёр", officer: "Ответственный за данные", forSale: "Этот домен продаётся",
		contact: name{"Связаться с нами", "связь"}, legal: name{"Реквизиты", "реквизиты"}, about: name{"О компании", "о-компании"},
		offices: name{"Как добраться", "проезд"}, partners: name{"Дилеры", "дилеры"}, privacy: name{"Политика", "политика"},
		products: name{"Продукция", "продукция"}, news: name{"Новости", "новости"},
		filler: "С первого дня мы выпускаем клапаны, насосы и фитинги для мастерских и проверяем каждое изделие вручную.",
		street: "ул. Мельничная, %d", town: "Казань", dialCode: "+7 843",
	}, {
		code: "ja", email: "メール", phone: "電話", address: "所在地", writeToUs: "メールを送る",
		madeBy: "サイト制作", ourPartner: "提携先", officer: "個人情報保護管理者", forSale: "このドメインは販売中です",
		contact: name{"お問い合わせ", "otoiawase"}, legal: name{"特定商取引法に基づく表記", "tokutei"}, about: name{"会社案内", "annai"},
		offices: name{"アクセス", "chizu"}, partners: name{"販売店", "hanbaiten"}, privacy: name{"プライバシー", "kojin"},
		products: name{"製品", "seihin"}, news: name{"お知らせ", "oshirase"},
		filler: "創業以来、あらゆる規模の工場に向けてバルブ、ポンプ、継手を製造し、一つひとつ手作業で検査しています。",
		street: "水車町%d番地", town: "大阪市", dialCode: "+81 6",
	}}
}
