package forum;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.util.HtmlUtils;

@Controller
class Pages {
    private final JdbcTemplate db;

    Pages(JdbcTemplate db) {
        this.db = db;
    }

    @GetMapping("/index")
    ModelAndView index() {
        return page("Home");
    }

    @GetMapping("/discuss/detail/{id}")
    ModelAndView post(@PathVariable int id) {
        return page(db.queryForObject("SELECT title FROM discuss_post WHERE id = ?", String.class, id))
                .addObject("comments", db.queryForList("SELECT id, content FROM comment WHERE entity_type = 1 AND entity_id = ?", id));
    }

    @GetMapping("/user/profile/{id}")
    ModelAndView profile(@PathVariable int id) {
        return page(HtmlUtils.htmlEscape(db.queryForObject("SELECT username FROM user WHERE id = ?", String.class, id)));
    }

    private static ModelAndView page(String headingHtml) {
        return new ModelAndView("page", "heading", headingHtml);
    }
}
